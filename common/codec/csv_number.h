/* csv_number.h: what a cell says about a file's decimal mark. */
#pragma once

#include "common/base/text.h"

typedef struct {
    char decimal;    /* The mark that the cell proves, or 0. */
    gboolean groups; /* It is sure to hold thousands separators. */
    char doubtful;   /* The one mark of a number like 1,234, which may be either; or 0. */
} TlNumberMarks;

/* FALSE unless the cell is digits with points or commas in places where they can stand. */
gboolean tl_number_marks(TlText cell, TlNumberMarks *marks);
