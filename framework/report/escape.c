#include "framework/report/escape.h"

#include <stdint.h>
#include <string.h>

#include "framework/util.h"

enum { ASCII_COUNT = 128 };

static const struct rules {
    const char *backslash; /* how to write the one in \xNN */
    bool unicode_escapes;
    const char *ascii[ASCII_COUNT];
} dialects[] = {
    [AS_LINE] = {"\\", false, {['\n'] = "\\n", ['\t'] = "\t"}},
    [AS_TAP_NAME] = {"\\\\", false, {['\n'] = " ", ['\t'] = " ", ['#'] = "\\#", ['\\'] = "\\\\"}},
    [AS_YAML_STRING] = {"\\\\",
                        false,
                        {['\n'] = "\\n", ['\t'] = "\\t", ['"'] = "\\\"", ['\\'] = "\\\\"}},
    [AS_XML_ATTRIBUTE] = {"\\",
                          false,
                          {['\n'] = "&#10;",
                           ['\t'] = "&#9;",
                           ['"'] = "&quot;",
                           ['&'] = "&amp;",
                           ['<'] = "&lt;",
                           ['>'] = "&gt;"}},
    [AS_XML_TEXT] =
        {"\\",
         false,
         {['\n'] = "\n", ['\t'] = "\t", ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;"}},
    [AS_JSON_STRING] = {"\\\\",
                        true,
                        {['\n'] = "\\n", ['\t'] = "\\t", ['"'] = "\\\"", ['\\'] = "\\\\"}},
    [AS_PROMETHEUS_LABEL] = {"\\\\", false, {['\n'] = "\\n", ['"'] = "\\\"", ['\\'] = "\\\\"}},
};

/* The length of the UTF-8 character at `text`, or 0 if it is not valid. */
static size_t decode(const unsigned char *text, size_t available, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*text < 0x80) {
        *character = *text;
        return 1;
    }
    size_t length = *text >= 0xf8   ? 0
                    : *text >= 0xf0 ? 4
                    : *text >= 0xe0 ? 3
                    : *text >= 0xc0 ? 2
                                    : 0;
    if (!length || length > available)
        return 0;
    uint32_t value = *text & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (text[i] & 0x3f);
    }
    bool surrogate = value >= 0xd800 && value <= 0xdfff;
    *character = value;
    return value < smallest[length] || value > 0x10ffff || surrogate ? 0 : length;
}

static bool is_harmless(uint32_t character)
{
    static const struct {
        uint32_t first, last;
    } harmful[] = {
        {0x00, 0x1f},     /* C0 controls */
        {0x7f, 0x9f},     /* DEL and C1 controls */
        {0x2028, 0x202e}, /* line separators and overrides of direction */
        {0x2066, 0x2069}, /* isolates of direction */
        {0xfffe, 0xffff}, /* not allowed in XML */
    };
    for (size_t i = 0; i < COUNT(harmful) && character >= harmful[i].first; i++)
        if (character <= harmful[i].last)
            return false;
    return true;
}

static void put_span(FILE *out, const struct rules *rules, const char *text, size_t size)
{
    const unsigned char *at = (const unsigned char *)text, *end = at + size;
    while (at < end) {
        /* Nearly everything is printable ASCII that stands for itself. */
        if (*at >= ' ' && *at <= '~' && !rules->ascii[*at]) {
            putc_unlocked(*at++, out);
            continue;
        }
        uint32_t character = 0;
        size_t length = decode(at, (size_t)(end - at), &character);
        bool valid = length > 0;
        length += !valid;
        if (valid && character < ASCII_COUNT && rules->ascii[character])
            fputs_unlocked(rules->ascii[character], out);
        else if (valid && is_harmless(character))
            fwrite_unlocked(at, 1, length, out);
        else if (valid && rules->unicode_escapes)
            fprintf(out, "\\u%04x", character);
        else
            for (size_t i = 0; i < length; i++)
                fprintf(out, "%sx%02x", rules->backslash, at[i]);
        at += length;
    }
}

void put_escaped(FILE *out, enum dialect dialect, const char *text)
{
    if (text)
        put_span(out, &dialects[dialect], text, strlen(text));
}

char *escaped(enum dialect dialect, const char *text)
{
    char *result = NULL;
    size_t size;
    FILE *out = open_memstream(&result, &size);
    if (out) {
        put_escaped(out, dialect, text);
        fclose(out);
    }
    return result ? result : copy_text("");
}

void put_quoted(FILE *out, enum dialect dialect, const char *text)
{
    putc_unlocked('"', out);
    put_escaped(out, dialect, text);
    putc_unlocked('"', out);
}

void put_lines(FILE *out, const char *prefix, const char *text)
{
    while (text && *text) {
        size_t length = strcspn(text, "\n");
        fputs(prefix, out);
        put_span(out, &dialects[AS_LINE], text, length);
        fputc('\n', out);
        text += length + (text[length] != '\0');
    }
}

char *shell_word(const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+=.,:/@%";
    if (*text && !text[strspn(text, plain)])
        return copy_text(text);

    bool printable = true;
    for (const char *c = text; *c; c++)
        printable &= *c >= ' ' && *c <= '~';
    char *word = copy_text(printable ? "'" : "$'");
    for (const char *c = text; *c; c++) {
        if (!printable && (*c < ' ' || *c > '~' || *c == '\'' || *c == '\\'))
            append_text(&word, "\\%03o", (unsigned char)*c);
        else if (*c == '\'')
            append_text(&word, "'\\''");
        else
            append_text(&word, "%c", *c);
    }
    append_text(&word, "'");
    return word;
}

void put_seconds(FILE *out, double seconds)
{
    unsigned long milliseconds = seconds > 0 ? ((unsigned long)(seconds * 10000) + 5) / 10 : 0;
    fprintf(out, "%lu.%03lu", milliseconds / 1000, milliseconds % 1000);
}
