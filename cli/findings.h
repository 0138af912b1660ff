/* findings.h: what a run or a preview noticed, in words. */
#pragma once

#include <jansson.h>

/* A line for each finding in the JSON of a run's result or of a preview. The caller frees them. */
char **tl_findings(const json_t *report);

/* Such as "120 rows from 1 reading". The caller frees it. */
char *tl_findings_headline(const json_t *report, json_int_t rows);
