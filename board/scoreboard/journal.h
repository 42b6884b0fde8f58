// Keeps the match in EEPROM. Saves go round a ring of slots, which spreads the wear and never touches the
// newest good slot; a save that a reset cuts short fails its CRC, and the one before it is loaded.
#pragma once

#include <stddef.h>
#include <string.h>

#include "match.h"

// `Eeprom` has read, update and length, as Arduino's EEPROM does.
template <class Eeprom>
class Journal {
public:
    explicit Journal(Eeprom& eeprom) : eeprom_(eeprom) {}

    // Call once, before any save.
    Saved load() {
        for (int index = 0; index < slot_count(); ++index) {
            Slot slot;
            uint8_t* bytes = reinterpret_cast<uint8_t*>(&slot);
            for (int i = 0; i < SLOT_BYTES; ++i) bytes[i] = eeprom_.read(index * SLOT_BYTES + i);
            if (slot.crc == crc32(slot) && slot.number > newest_.number) newest_ = slot;
        }
        return newest_.saved;
    }

    // Writes nothing if nothing has changed.
    void save(const Saved& saved) {
        if (memcmp(&saved, &newest_.saved, sizeof saved) == 0) return;
        newest_.saved = saved;
        ++newest_.number;
        newest_.crc = crc32(newest_);
        const int index = int(newest_.number % uint32_t(slot_count()));
        const uint8_t* bytes = reinterpret_cast<const uint8_t*>(&newest_);
        for (int i = 0; i < SLOT_BYTES; ++i) eeprom_.update(index * SLOT_BYTES + i, bytes[i]);
    }

private:
    struct __attribute__((packed)) Slot {
        uint32_t number;  // The cells wear out long before this wraps.
        Saved saved;
        uint32_t crc;
    };
    static constexpr int SLOT_BYTES = sizeof(Slot);

    int slot_count() const { return int(eeprom_.length()) / SLOT_BYTES; }

    static uint32_t crc32(const Slot& slot) {
        const uint8_t* bytes = reinterpret_cast<const uint8_t*>(&slot);
        uint32_t crc = 0xFFFFFFFF;
        for (size_t i = 0; i < offsetof(Slot, crc); ++i) {
            crc ^= bytes[i];
            for (uint8_t bit = 0; bit < 8; ++bit) crc = crc & 1 ? crc >> 1 ^ 0xEDB88320 : crc >> 1;
        }
        return ~crc;
    }

    Eeprom& eeprom_;
    Slot newest_{};
};
