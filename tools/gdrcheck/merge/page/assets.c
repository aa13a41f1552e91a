/* Embeds the page's style sheet and script. GNUmakefile rebuilds this file when they change. */
#define EMBED_TEXT(name, file)                                                                     \
    __asm__(".pushsection .rodata\n"                                                               \
            ".global " #name "\n"                                                                  \
            ".hidden " #name "\n" #name ":\n"                                                      \
            ".incbin \"tools/gdrcheck/merge/page/" file "\"\n"                                     \
            ".byte 0\n"                                                                            \
            ".popsection")

EMBED_TEXT(page_style, "page.css");
EMBED_TEXT(page_script, "page.js");
