import shutil

from conftest import BUILD


def checks_of(document):
    return {check["name"]: check for check in document["checks"]}


def test_the_table_fits_and_every_warning_has_a_remedy(slowdiff):
    lines = slowdiff("doctor").stdout.splitlines()
    assert max(map(len, lines)) <= 80
    assert "What adds noise" in lines
    checks = checks_of(slowdiff.json("doctor"))
    assert checks["modules"]["status"] == "ok"
    assert all("mend" in check for check in checks.values() if check["status"] == "warning")


def test_a_blas_kernel_for_an_older_cpu_is_noticed(slowdiff):
    document = slowdiff.json("doctor", env={"OPENBLAS_CORETYPE": "Prescott", "MY_TOKEN": "hush"})
    assert "hush" not in str(document)
    if document["environment"]["cpu.simd"].startswith("AVX"):
        assert checks_of(document)["blas"]["mend"] == "Unset OPENBLAS_CORETYPE."


def test_missing_and_unloadable_modules_are_findings_not_failures(slowdiff):
    modules = slowdiff.write("modules/device_cuda.so", "not a library").parent
    env = {"SLOWDIFF_MODULE_DIR": str(modules)}
    assert checks_of(slowdiff.json("doctor", env=env))["modules"]["status"] == "unavailable"

    shutil.copy(BUILD / "modules/slowdiff-worker", modules)
    document = slowdiff.json("doctor", env=env)
    assert document["gpu"] == "no_toolkit"
    assert "device_cuda.so" in checks_of(document)["gpu"]["detail"]
