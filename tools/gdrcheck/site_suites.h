/* --suites: a site's cases, from a shared object that was built against gdrcheck.h. */
#ifndef TOOLS_GDRCHECK_SITE_SUITES_H
#define TOOLS_GDRCHECK_SITE_SUITES_H

/* Adds the file's cases to the registry. The path is absolute. Returns the problem, or NULL. */
char *load_site_suites(const char *path);

#endif
