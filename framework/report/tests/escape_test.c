#include "framework/report/escape.h"
#include "framework/tests/unit.h"

UNIT(each_dialect_escapes_what_it_gives_meaning_to)
{
    const char *text = "\"#\\<&>\n\033";
    assert_text(escaped(AS_LINE, text), "\"#\\<&>\\n\\x1b");
    assert_text(escaped(AS_TAP_NAME, text), "\"\\#\\\\<&> \\\\x1b");
    assert_text(escaped(AS_YAML_STRING, text), "\\\"#\\\\<&>\\n\\\\x1b");
    assert_text(escaped(AS_XML_ATTRIBUTE, text), "&quot;#\\&lt;&amp;&gt;&#10;\\x1b");
    assert_text(escaped(AS_XML_TEXT, text), "\"#\\&lt;&amp;&gt;\n\\x1b");
    assert_text(escaped(AS_JSON_STRING, text), "\\\"#\\\\<&>\\n\\u001b");
}

UNIT(valid_characters_pass_and_other_bytes_become_visible)
{
    const char *valid = "\xc3\xa9\xe6\x97\xa5\xf0\x9f\x98\x80";
    assert_text(escaped(AS_XML_TEXT, valid), valid);
    assert_text(escaped(AS_XML_TEXT, "\xc0\xaf"), "\\xc0\\xaf");                   /* overlong */
    assert_text(escaped(AS_XML_TEXT, "\xed\xa0\x80"), "\\xed\\xa0\\x80");          /* surrogate */
    assert_text(escaped(AS_XML_TEXT, "\xf4\x90\x80\x80"), "\\xf4\\x90\\x80\\x80"); /* too high */
    assert_text(escaped(AS_XML_TEXT, "\xef\xbf\xbf"), "\\xef\\xbf\\xbf");          /* U+FFFF */
    assert_text(escaped(AS_XML_TEXT, "\xc2\x9b"), "\\xc2\\x9b");                   /* CSI */
    assert_text(escaped(AS_XML_TEXT, "\xe6<\xe6\x97"), "\\xe6&lt;\\xe6\\x97");     /* cut short */
}

UNIT(shell_words_are_quoted_only_as_far_as_needed)
{
    assert_text(shell_word("build/gdrcheck"), "build/gdrcheck");
    assert_text(shell_word(""), "''");
    assert_text(shell_word("a.b[c] $(it's)"), "'a.b[c] $(it'\\''s)'");
    assert_text(shell_word("'\n\xff"), "$'\\047\\012\\377'");
}
