#pragma once

#include <set>
#include <string>

#include "reports/model/document.hpp"
#include "support/secrets.hpp"

namespace slowdiff {

// Parameters that are secret whatever their names, since they fill a secret variable.
using SecretKeys = std::set<std::string>;

// Ids and parameters are masked by what they themselves hold, and by no value learned elsewhere,
// so that a case has the same id in every file.
Params masked_params(Params params, const SecretKeys& keys = {});
std::string masked_id(const std::string& id, const std::string& scenario, const Params& params,
                      const SecretKeys& keys = {});

// Masks all of its text. Messages also lose the values in `known`, and those that its ids show.
void mask_secrets(Document& document, Secrets known = {});

// Masks the parameters that `other` has masked, so that a report from before masking matches it.
void mask_like(const Report& other, Report& report);

}  // namespace slowdiff
