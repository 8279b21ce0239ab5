#include "json.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace ggmlpack {
namespace {

struct Reader {
    const char *at;

    bool take(char wanted) {
        at += strspn(at, " \t\r\n");
        return *at == wanted && ++at;
    }

    bool hex(unsigned long &code) {
        if (strspn(at, "0123456789abcdefABCDEF") < 4) return false;
        code = strtoul(std::string(at, 4).c_str(), nullptr, 16);
        at += 4;
        return true;
    }

    bool code_point(std::string &text) {
        unsigned long code, low;
        if (!hex(code)) return false;
        if (code >> 10 == 0x36) {
            if (!take('\\') || !take('u') || !hex(low)) return false;
            code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
        }
        int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
        text += char("\x00\xc0\xe0\xf0"[more] | code >> 6 * more);
        for (int shift = 6 * (more - 1); shift >= 0; shift -= 6) text += char(0x80 | (code >> shift & 0x3f));
        return true;
    }

    // The opening quote has been taken.
    bool string(std::string &text) {
        static const char escapes[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
        while (*at && *at != '"') {
            char next = *at++;
            if (next != '\\') {
                text += next;
            } else if (const char *known = *at ? strchr(escapes, *at) : nullptr) {
                text += meanings[known - escapes];
                at++;
            } else if (!take('u') || !code_point(text)) {
                return false;
            }
        }
        return take('"');
    }

    bool value(Json &json, int depth) {
        if (take('"')) return string(json.text);
        char closing = take('{') ? '}' : take('[') ? ']' : 0;
        if (!closing) {
            json.text.assign(at, strspn(at, "0123456789+-.Eeaflnrstu"));
            at += json.text.size();
            return !json.text.empty();
        }
        if (take(closing)) return true;
        do {
            Json item;
            if (closing == '}' && !(take('"') && string(item.key) && take(':'))) return false;
            if (depth == 0 || !value(item, depth - 1)) return false;
            json.items.push_back(std::move(item));
        } while (take(','));
        return take(closing);
    }
};

} // namespace

const Json &Json::operator[](const char *name) const {
    static const Json none;
    for (const Json &item : items) {
        if (item.key == name) return item;
    }
    return none;
}

Json parse_json(const std::string &text) {
    Json json;
    return Reader{text.c_str()}.value(json, 32) ? json : Json{};
}

std::string quote_json(const std::string &text) {
    std::string quoted = "\"";
    for (unsigned char next : text) {
        char escaped[8];
        snprintf(escaped, sizeof escaped, next < ' ' || next == '"' || next == '\\' ? "\\u%04x" : "%c", next);
        quoted += escaped;
    }
    return quoted + '"';
}

} // namespace ggmlpack
