#include "match.h"

#include <string.h>

namespace {

// The box announces a rally about a second after the serve; this leaves a margin.
constexpr uint32_t ANNOUNCE_MS = 3000;
// Several missed STATE lines.
constexpr uint32_t SILENCE_MS = 5000;
constexpr uint32_t NOTICE_MS = 3000;

Display words(const char* text) {
    Display display{};
    memset(display.text, ' ', DIGITS);
    memcpy(display.text, text, strlen(text));
    return display;
}

char digit(int value) { return char('0' + value % 10); }

void write_points(char* text, uint8_t points) {
    text[0] = points < 10 ? ' ' : digit(points / 10);
    text[1] = digit(points);
}

}  // namespace

void Match::receive(const Message& message, uint32_t now_ms) {
    heard_ms_ = now_ms;
    if (!follow_boot(message.boot)) return;
    if (saved_.phase == Phase::Armed) arm(message, now_ms);
    if (saved_.phase != Phase::Counting) return;
    if (message.kind == Message::Kind::Start || message.rally <= saved_.settled_rally) return;
    saved_.settled_rally = message.rally;
    enqueue(message.result);
    drain(now_ms);
}

// A new boot is believed on its second line in a row. The checksum lets some damage through, and one false
// boot would have the last rally counted again.
bool Match::follow_boot(uint16_t boot) {
    if (boot != saved_.boot && int32_t(boot) == previous_line_boot_) {
        saved_.boot = boot;
        saved_.settled_rally = 0;
    }
    previous_line_boot_ = boot;
    return boot == saved_.boot;
}

// Passes over every rally until one is seen to begin after the press, or the table is seen idle after it.
void Match::arm(const Message& message, uint32_t now_ms) {
    const uint32_t since_press_ms = now_ms - started_ms_;
    const bool is_state = message.kind == Message::Kind::State;
    const bool began_after = !is_state && message.began_ms_ago <= since_press_ms;
    const bool idle_after = is_state && !message.in_rally && since_press_ms >= ANNOUNCE_MS;
    const uint32_t passed = began_after ? message.rally - 1 : message.rally;
    if (passed > saved_.settled_rally) saved_.settled_rally = passed;
    if (began_after || idle_after) saved_.phase = Phase::Counting;
}

void Match::press(Press press, uint32_t now_ms) {
    notice_ = nullptr;
    if (saved_.phase == Phase::WarmUp) {
        if (press != Press::Start) return;
        saved_.phase = Phase::Armed;
        started_ms_ = now_ms;
        return;
    }
    switch (press) {
        case Press::Start:
            if (saved_.point_count == 0) saved_.first_server ^= 1;
            break;
        case Press::Clear: saved_ = Saved{}; break;
        case Press::Left: answer(Result::Left, now_ms); break;
        case Press::Right: answer(Result::Right, now_ms); break;
        case Press::NoPoint: answer(Result::Let, now_ms); break;
        case Press::Undo: undo(); break;
    }
}

void Match::enqueue(Result result) {
    if (saved_.waiting_count < MAX_WAITING) saved_.waiting[saved_.waiting_count++] = result;
}

// With no question open, this scores a rally that the box missed.
void Match::answer(Result result, uint32_t now_ms) {
    if (!asking()) enqueue(result);
    saved_.waiting[0] = result;
    drain(now_ms);
}

// Results apply strictly in order, because an earlier point decides who is at which end for a later one.
void Match::drain(uint32_t now_ms) {
    while (asking() && saved_.waiting[0] != Result::Unknown && !score().over()) {
        apply(saved_.waiting[0], now_ms);
        memmove(saved_.waiting, saved_.waiting + 1, --saved_.waiting_count);
    }
    if (score().over()) saved_.waiting_count = 0;
}

void Match::apply(Result result, uint32_t now_ms) {
    if (result == Result::Let) return notify("  LEt", now_ms);
    if (saved_.point_count == MAX_POINTS) return notify("  FULL", now_ms);
    const uint8_t at_left = score().at_left;
    const int winner = result == Result::Left ? at_left : 1 - at_left;
    const int byte = saved_.point_count / 8, bit = saved_.point_count % 8;
    saved_.winners[byte] = uint8_t((saved_.winners[byte] & ~(1 << bit)) | winner << bit);
    ++saved_.point_count;
    if (score().at_left != at_left) notify(" CHAnGE", now_ms);
}

// The point becomes a question again, ahead of any others.
void Match::undo() {
    if (saved_.point_count == 0 || saved_.waiting_count == MAX_WAITING) return;
    --saved_.point_count;
    memmove(saved_.waiting + 1, saved_.waiting, saved_.waiting_count++);
    saved_.waiting[0] = Result::Unknown;
}

void Match::notify(const char* notice, uint32_t now_ms) {
    notice_ = notice;
    notice_ms_ = now_ms;
}

Score Match::score() const {
    Score score;
    for (uint8_t i = 0; i < saved_.point_count; ++i) score.award(saved_.winners[i / 8] >> i % 8 & 1);
    return score;
}

Display Match::display(uint32_t now_ms) const {
    if (notice_ && now_ms - notice_ms_ < NOTICE_MS) return words(notice_);
    const Score now = score();
    // Every other second belongs to whatever needs attention.
    if (now_ms / 1000 % 2 == 1) {
        if (now.over()) return words("  End");
        if (asking()) {
            Display question = words("L or r");
            if (saved_.waiting_count > 1) question.text[DIGITS - 1] = digit(saved_.waiting_count);
            return question;
        }
        if (now_ms - heard_ms_ > SILENCE_MS) return words("no LinE");
    }
    if (saved_.phase == Phase::WarmUp) return words(" StArt");

    const int left = now.at_left, right = 1 - left;
    Display display = words("");
    write_points(display.text, now.points[left]);
    display.text[3] = digit(now.games[left]);
    display.text[4] = digit(now.games[right]);
    write_points(display.text + 6, now.points[right]);
    if (!now.over()) display.dots = now.server(saved_.first_server) == left ? 1 << 1 : 1 << 7;
    return display;
}
