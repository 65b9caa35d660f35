slowdiff_part(scenarios . USES reports_model)
