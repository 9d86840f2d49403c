#include "pages/web.h"

#include "base/embedded.h"

BT_DECLARE_EMBEDDED(bt_web_page);
BT_DECLARE_EMBEDDED(bt_web_script);
BT_DECLARE_EMBEDDED(bt_web_style);

/* It says that there is no static site, until `pages` writes its own. */
static const char no_site[] = "\n";

const BtWebFile bt_web_files[] = {
    {"index.html", "text/html; charset=utf-8", bt_web_page, bt_web_page_end},
    {"app.js", "text/javascript; charset=utf-8", bt_web_script, bt_web_script_end},
    {"app.css", "text/css; charset=utf-8", bt_web_style, bt_web_style_end},
    {"site.js", "text/javascript; charset=utf-8", no_site, no_site + 1},
    {NULL},
};

bool bt_web_is_built(void)
{
    return *bt_web_script != '\0';
}
