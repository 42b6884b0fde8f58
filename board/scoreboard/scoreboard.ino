// A scoreboard for rallybox on an Uno or Nano: five buttons and an 8-digit MAX7219 display.
#include <Arduino.h>
#include <EEPROM.h>

#include "button.h"
#include "journal.h"
#include "match.h"

constexpr uint8_t DISPLAY_CS = 10, DISPLAY_DIN = 11, DISPLAY_CLK = 12;
constexpr uint32_t REFRESH_MS = 100;

// Each button closes its pin to ground.
const struct {
    uint8_t pin;
    Press tap, hold;
} CONTROLS[] = {
    {2, Press::Start, Press::Clear},
    {3, Press::Left, Press::Left},
    {4, Press::Right, Press::Right},
    {5, Press::NoPoint, Press::NoPoint},
    {6, Press::Undo, Press::Undo},
};
constexpr uint8_t CONTROL_COUNT = sizeof CONTROLS / sizeof CONTROLS[0];

Button buttons[CONTROL_COUNT];
LineReader reader;
Match match;
Journal<EEPROMClass> journal(EEPROM);
uint32_t shown_ms = 0;

// Segments A to G are bits 6 to 0.
uint8_t segments(char symbol) {
    static const char SYMBOLS[] = "0123456789ACEFGHLSUdinort";
    static const uint8_t SHAPES[sizeof SYMBOLS - 1] = {
        0x7E, 0x30, 0x6D, 0x79, 0x33, 0x5B, 0x5F, 0x70, 0x7F, 0x7B, 0x77, 0x4E, 0x4F,
        0x47, 0x5E, 0x37, 0x0E, 0x5B, 0x3E, 0x3D, 0x10, 0x15, 0x1D, 0x05, 0x0F,
    };
    for (uint8_t i = 0; i < sizeof SHAPES; ++i) {
        if (SYMBOLS[i] == symbol) return SHAPES[i];
    }
    return 0;
}

void write_register(uint8_t address, uint8_t value) {
    digitalWrite(DISPLAY_CS, LOW);
    shiftOut(DISPLAY_DIN, DISPLAY_CLK, MSBFIRST, address);
    shiftOut(DISPLAY_DIN, DISPLAY_CLK, MSBFIRST, value);
    digitalWrite(DISPLAY_CS, HIGH);
}

void show(const Display& display) {
    // The settings go out every time, so that the display recovers from a loose wire.
    write_register(0x0F, 0);           // No lamp test.
    write_register(0x09, 0);           // Raw segments.
    write_register(0x0A, 8);           // Brightness, 0 to 15.
    write_register(0x0B, DIGITS - 1);  // Scan every digit.
    for (uint8_t i = 0; i < DIGITS; ++i) {
        const uint8_t dot = display.dots >> i & 1 ? 0x80 : 0;
        write_register(DIGITS - i, segments(display.text[i]) | dot);  // Register 1 is the rightmost digit.
    }
    write_register(0x0C, 1);  // Awake.
}

void setup() {
    Serial.begin(115200);
    for (const auto& control : CONTROLS) pinMode(control.pin, INPUT_PULLUP);
    pinMode(DISPLAY_CS, OUTPUT);
    pinMode(DISPLAY_DIN, OUTPUT);
    pinMode(DISPLAY_CLK, OUTPUT);
    match = Match(journal.load());
}

void loop() {
    const uint32_t now_ms = millis();
    while (Serial.available()) {
        Message message;
        if (reader.feed(char(Serial.read()), message)) match.receive(message, now_ms);
    }
    for (uint8_t i = 0; i < CONTROL_COUNT; ++i) {
        const Button::Event event = buttons[i].poll(digitalRead(CONTROLS[i].pin) == LOW, now_ms);
        if (event == Button::Event::Tap) match.press(CONTROLS[i].tap, now_ms);
        if (event == Button::Event::Hold) match.press(CONTROLS[i].hold, now_ms);
    }
    // Saved before it is shown, so a reset never takes back a score that the players have seen.
    journal.save(match.saved());
    if (now_ms - shown_ms >= REFRESH_MS) {
        shown_ms = now_ms;
        show(match.display(now_ms));
    }
}
