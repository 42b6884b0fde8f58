// Turns the box's messages and button presses into a score. It knows no pin and no clock.
#pragma once

#include "protocol.h"
#include "rules.h"

enum class Press : uint8_t { Start, Clear, Left, Right, NoPoint, Undo };

// Armed lasts from the start button until the box is known to be past everything that began before it.
enum class Phase : uint8_t { WarmUp, Armed, Counting };

constexpr uint8_t MAX_POINTS = 255;
constexpr uint8_t MAX_WAITING = 8;
constexpr uint8_t DIGITS = 8;

// All that survives a reset; all zeros is a new board. The score and the last counted rally are saved as one,
// so a lost save loses both, and the next STATE line brings the rally back.
struct __attribute__((packed)) Saved {
    Phase phase;
    uint8_t first_server;
    uint16_t boot;
    uint32_t settled_rally;  // Rallies of `boot` up to this one are counted or passed over.
    uint8_t point_count;
    uint8_t winners[MAX_POINTS / 8 + 1];  // A bit a point: replaying them makes undo exact across games.
    uint8_t waiting_count;
    Result waiting[MAX_WAITING];  // An open question, then the rallies that ended after it.
};

struct Display {
    char text[DIGITS + 1];
    uint8_t dots;  // Bit 0 is the leftmost digit.
};

class Match {
public:
    explicit Match(const Saved& saved = Saved{}) : saved_(saved) {}

    void receive(const Message& message, uint32_t now_ms);
    void press(Press press, uint32_t now_ms);

    Score score() const;
    bool asking() const { return saved_.waiting_count != 0; }
    Display display(uint32_t now_ms) const;
    const Saved& saved() const { return saved_; }

private:
    bool follow_boot(uint16_t boot);
    void arm(const Message& message, uint32_t now_ms);
    void enqueue(Result result);
    void answer(Result result, uint32_t now_ms);
    void drain(uint32_t now_ms);
    void apply(Result result, uint32_t now_ms);
    void undo();
    void notify(const char* notice, uint32_t now_ms);

    Saved saved_;
    uint32_t started_ms_ = 0;  // After a reset while armed, the reset stands in for the press.
    uint32_t heard_ms_ = 0;
    int32_t previous_line_boot_ = -1;
    const char* notice_ = nullptr;
    uint32_t notice_ms_ = 0;
};
