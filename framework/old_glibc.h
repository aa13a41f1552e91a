/*
 * Comes before every source of gdrcheck. From 2.38 on, glibc renames strtol(), sscanf() and their
 * like to versions that read "0b101", and a program built there would start on nothing older.
 */
#include <features.h>

#undef __GLIBC_USE_C2X_STRTOL
#define __GLIBC_USE_C2X_STRTOL 0
/* The same switch, from 2.40 on. */
#undef __GLIBC_USE_C23_STRTOL
#define __GLIBC_USE_C23_STRTOL 0
