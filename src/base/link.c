#include "base/link.h"

#include <glib.h>
#include <string.h>

char *bt_web_link(const char *url)
{
    if (!url || (g_ascii_strncasecmp(url, "https://", strlen("https://")) != 0 &&
                 g_ascii_strncasecmp(url, "http://", strlen("http://")) != 0))
        return NULL;
    const char *authority = strchr(url, '/') + 2;
    const char *at = g_strrstr_len(authority, (gssize)strcspn(authority, "/?#"), "@");

    return g_strdup_printf("%.*s%s", (int)(authority - url), url, at ? at + 1 : authority);
}

char *bt_repository_link(const char *url)
{
    char *repository = bt_web_link(url);

    if (!repository)
        return NULL;
    if (g_str_has_suffix(repository, "/"))
        repository[strlen(repository) - 1] = '\0';
    if (g_str_has_suffix(repository, ".git"))
        repository[strlen(repository) - strlen(".git")] = '\0';
    return repository;
}
