# Sourced by ./dev: what each job needs, and how to install it.

build_packages=(
  g++ cmake ninja-build ccache pkg-config libcli11-dev libfmt-dev zlib1g-dev
  libopenblas-dev liblapacke-dev libboost-math-dev libdw-dev libcrypt-dev doctest-dev
  nlohmann-json3-dev libsimdjson-dev libicu-dev libpugixml-dev libsqlite3-dev valgrind
)
# The same from conda-forge, less those whose version the wheel or a compiler's check chooses.
conda_build_packages=(
  ninja pkg-config nlohmann_json zlib pugixml libboost-headers elfutils libxcrypt
  'openblas=*=*pthreads*' xz bzip2 zstd
)
test_packages=(chromium git gzip python3 hyperfine libbenchmark-dev catch2 golang-go)
lint_packages=(clang-format-19 clang-tidy-19)
bench_packages=(hyperfine libbenchmark-dev python3-numpy xz-utils bzip2 golang-go)

venv=${XDG_CACHE_HOME:-$HOME/.cache}/slowdiff/venv
py_spy_version=0.4.4
py_spy=${XDG_CACHE_HOME:-$HOME/.cache}/slowdiff/py-spy-$py_spy_version
code_tools_version=13.5.76
code_tools=${XDG_CACHE_HOME:-$HOME/.cache}/slowdiff/code-tools-$code_tools_version
conda=${XDG_CACHE_HOME:-$HOME/.cache}/slowdiff/conda

need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "dev: not Debian, so these or their like must be installed already: $*" >&2
    return
  fi
  local missing=() package installed
  installed=$(dpkg-query -W -f '${Package} ${db:Status-Status}\n' "$@" 2>/dev/null || true)
  for package in "$@"; do
    grep -qxF "$package installed" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "dev: installing ${missing[*]}" >&2
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  "${apt[@]}" update >&2
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
}

# Puts a package of conda-forge, such as fmt=9.1.0, in $conda/fmt-9.1.0, with any that follow it.
need_conda_package() {
  need_conda_folder "${1/=/-}" "$@"
}

# need_conda_folder NAME PACKAGE...: puts the packages in $conda/NAME.
need_conda_folder() {
  local folder=$conda/$1
  shift
  [[ -f $folder/wanted && $(<"$folder/wanted") == "$*" ]] && return
  if ! command -v micromamba >/dev/null; then
    echo "dev: this needs micromamba, to install $1 from conda-forge" >&2
    exit 2
  fi
  rm -rf "$folder"
  micromamba create -q -y -p "$folder" --override-channels -c conda-forge "$@" >&2
  echo "$*" >"$folder/wanted"
}

# slowdiff builds and runs without it, so a machine that cannot reach PyPI only gets a warning.
need_py_spy() {
  [[ -x $py_spy/bin/py-spy ]] && return
  need_venv
  "$venv/bin/pip" install -q --retries 1 --only-binary :all: --target "$py_spy" \
    "py-spy==$py_spy_version" >&2 ||
    echo "dev: py-spy could not be fetched, so findings will name no line of Python" >&2
}

need_mkl() {
  local folder=${venv%/*}/mkl
  compgen -G "$folder/lib/libmkl_rt.so.*" >/dev/null ||
    "$venv/bin/pip" install -q --no-deps --prefix "$folder" mkl >&2
}

# need_code_tools BUILD: puts cuobjdump and nvdisasm among its modules. They are NVIDIA's, so neither
# the package nor the wheel holds them.
need_code_tools() {
  local programs=$code_tools/nvidia/cu13/bin
  if [[ ! -x $programs/nvdisasm ]]; then
    need_venv
    "$venv/bin/pip" install -q --retries 1 --only-binary :all: --upgrade --target "$code_tools" \
      "nvidia-cuda-cuobjdump==$code_tools_version" "nvidia-cuda-nvdisasm==$code_tools_version" >&2 || {
      echo "dev: cuobjdump could not be fetched, so only a toolkit's can read kernels' code" >&2
      return
    }
  fi
  mkdir -p "$1/modules"
  cp -u "$programs"/{cuobjdump,nvdisasm} "$1/modules"
}

need_venv() {
  need_packages python3-venv
  [[ -x $venv/bin/pip ]] || /usr/bin/python3 -m venv "$venv"
}

need_python_tools() {
  local wanted=$root/tools/requirements.txt
  cmp -s "$wanted" "$venv/requirements.txt" && return
  need_venv
  "$venv/bin/pip" install -q -r "$wanted" >&2
  cp "$wanted" "$venv/requirements.txt"
}
