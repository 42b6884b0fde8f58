// Singles scoring. Player 0 is the one who begins the match at the left end.
#pragma once

#include <stdint.h>

constexpr uint8_t GAMES_TO_WIN = 3;

struct Score {
    uint8_t points[2] = {};
    uint8_t games[2] = {};
    uint8_t at_left = 0;  // The player now at the left end.

    bool over() const { return games[0] == GAMES_TO_WIN || games[1] == GAMES_TO_WIN; }

    // Two serves each, one each from 10-10; the first serve of a game alternates.
    uint8_t server(uint8_t first_server) const {
        const int played = points[0] + points[1];
        const int turns = played < 20 ? played / 2 : played - 10;
        return uint8_t((first_server + games[0] + games[1] + turns) % 2);
    }

    void award(uint8_t player) {
        const uint8_t own = ++points[player], other = points[1 - player];
        const bool deciding = games[0] == GAMES_TO_WIN - 1 && games[1] == GAMES_TO_WIN - 1;
        if (deciding && own == 5 && other < 5) at_left ^= 1;
        if (own < 11 || own < other + 2) return;
        ++games[player];
        if (over()) return;  // The last game's points stay on show.
        points[0] = points[1] = 0;
        at_left ^= 1;
    }
};
