#include "protocol.h"

#include <string.h>

namespace {

bool is(const char* field, const char* word) { return strcmp(field, word) == 0; }

// Nine digits at most, so that the sum of two numbers fits 32 bits.
bool parse_number(const char* field, uint32_t& value) {
    if (*field == '\0' || strlen(field) > 9) return false;
    for (value = 0; *field; ++field) {
        if (*field < '0' || *field > '9') return false;
        value = value * 10 + uint32_t(*field - '0');
    }
    return true;
}

Result parse_result(const char* field) {
    if (is(field, "L")) return Result::Left;
    if (is(field, "R")) return Result::Right;
    return is(field, "LET") ? Result::Let : Result::Unknown;
}

bool checksum_matches(const char* text, uint8_t length) {
    if (length < 3 || text[length - 3] != '*') return false;
    uint8_t sum = 0;
    for (uint8_t i = 0; i < length - 3; ++i) sum ^= uint8_t(text[i]);
    const char* hex = "0123456789ABCDEF";
    return text[length - 2] == hex[sum >> 4] && text[length - 1] == hex[sum & 15];
}

// Splits `body` in place. Fields beyond the known ones are allowed.
bool parse_body(char* body, Message& message) {
    constexpr uint8_t MAX_FIELDS = 9;
    const char* field[MAX_FIELDS] = {body};
    uint8_t count = 1;
    for (; *body; ++body) {
        if (*body != ',') continue;
        *body = '\0';
        if (count < MAX_FIELDS) field[count++] = body + 1;
    }

    uint32_t boot = 0, age_ms = 0, duration_ms = 0;
    if (count < 7 || !is(field[0], "TT1") || !parse_number(field[1], boot) || boot > 0xFFFF) return false;
    message = Message{};
    message.boot = uint16_t(boot);

    if (is(field[3], "START")) {
        message.kind = Message::Kind::Start;
        message.began_ms_ago = parse_number(field[5], age_ms) ? age_ms : UINT32_MAX;
        return parse_number(field[4], message.rally) && message.rally != 0;
    }
    if (is(field[3], "END") && count >= 9) {
        message.kind = Message::Kind::End;
        message.result = parse_result(field[6]);
        const bool timed = parse_number(field[5], age_ms) && parse_number(field[7], duration_ms);
        message.began_ms_ago = timed ? age_ms + duration_ms : UINT32_MAX;
        return parse_number(field[4], message.rally) && message.rally != 0;
    }
    if (is(field[3], "STATE") && count >= 8) {
        message.kind = Message::Kind::State;
        message.in_rally = is(field[4], "RALLY");
        message.result = parse_result(field[6]);
        return parse_number(field[5], message.rally);
    }
    return false;
}

}  // namespace

bool LineReader::feed(char byte, Message& message) {
    // '$' always begins a line, so noise or a cut line costs nothing of the next one.
    if (byte == '$') {
        in_line_ = true;
        length_ = 0;
        return false;
    }
    if (!in_line_) return false;
    if (byte == '\r' || byte == '\n') {
        in_line_ = false;
        if (!checksum_matches(text_, length_)) return false;
        text_[length_ - 3] = '\0';
        return parse_body(text_, message);
    }
    in_line_ = length_ < MAX_TEXT && byte >= ' ' && byte <= '~';
    if (in_line_) text_[length_++] = byte;
    return false;
}
