/* The watch page's files, as they are, inside the binary. */
#include "runtime/front/http/http.h"

#define EMBED(name, file)                                                                          \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" CW_PAGE_DIR "/" file "\"\n"             \
            ".byte 0\n.popsection");                                                               \
    extern const char(name)[]

EMBED(page_html, "index.html");
EMBED(page_css, "watch.css");
EMBED(page_script, "watch.js");
EMBED(page_panels, "panels.js");
EMBED(page_controls, "controls.js");
EMBED(page_wall, "wall.js");

const cw_asset cw_page_assets[] = {
    {"/", "text/html; charset=utf-8", page_html},
    {"/watch.css", "text/css; charset=utf-8", page_css},
    {"/watch.js", "text/javascript; charset=utf-8", page_script},
    {"/panels.js", "text/javascript; charset=utf-8", page_panels},
    {"/controls.js", "text/javascript; charset=utf-8", page_controls},
    {"/wall.js", "text/javascript; charset=utf-8", page_wall},
    {0},
};
