// Debounces one button and tells a tap from a hold.
#pragma once

#include <stdint.h>

class Button {
public:
    enum class Event : uint8_t { None, Tap, Hold };

    // A tap comes on release, a hold while the button is still down.
    Event poll(bool contact, uint32_t now_ms) {
        if (contact != contact_) {
            contact_ = contact;
            changed_ms_ = now_ms;
        }
        const uint32_t steady_ms = now_ms - changed_ms_;
        if (steady_ms < DEBOUNCE_MS) return Event::None;
        if (!contact) {
            const bool tapped = state_ == State::Down;
            state_ = State::Up;
            return tapped ? Event::Tap : Event::None;
        }
        if (state_ == State::Held) return Event::None;
        state_ = steady_ms >= HOLD_MS ? State::Held : State::Down;
        return state_ == State::Held ? Event::Hold : Event::None;
    }

private:
    enum class State : uint8_t { Up, Down, Held };
    static constexpr uint32_t DEBOUNCE_MS = 20;
    static constexpr uint32_t HOLD_MS = 2000;

    State state_ = State::Up;
    bool contact_ = false;
    uint32_t changed_ms_ = 0;
};
