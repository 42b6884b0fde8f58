// The receiving half of the serial protocol in docs/serial.md.
#pragma once

#include <stdint.h>

// What the box says of a finished rally. Left and Right are ends of the table, not people.
enum class Result : uint8_t { Unknown, Left, Right, Let };

struct Message {
    enum class Kind : uint8_t { Start, End, State };

    Kind kind;
    uint16_t boot;
    uint32_t rally;         // State: the last ended rally, 0 if none has.
    Result result;          // End and State.
    uint32_t began_ms_ago;  // Start and End; UINT32_MAX if the box did not say.
    bool in_rally;          // State.
};

class LineReader {
public:
    // True when `byte` completes a sound START, END or STATE line. No other line bears on the score.
    bool feed(char byte, Message& message);

private:
    static constexpr uint8_t MAX_TEXT = 80 - 3;  // A line less its '$', CR and LF.

    char text_[MAX_TEXT + 1] = {};
    uint8_t length_ = 0;
    bool in_line_ = false;
};
