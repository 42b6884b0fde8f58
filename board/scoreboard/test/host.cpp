// Drives the scoreboard's logic as the sketch does: bytes and presses in, a display and an EEPROM out.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "button.h"
#include "journal.h"

using std::string;
using std::to_string;

namespace {

unsigned seed = 0;

#define CHECK(condition)                                                                        \
    do {                                                                                        \
        if (!(condition)) {                                                                     \
            std::fprintf(stderr, "%s:%d: seed %u: %s\n", __FILE__, __LINE__, seed, #condition); \
            std::exit(1);                                                                       \
        }                                                                                       \
    } while (false)

struct PowerCut {};

struct Eeprom {
    std::vector<uint8_t> cells = std::vector<uint8_t>(1024, 0xFF);
    std::vector<int> wear = std::vector<int>(1024, 0);
    int writes_until_cut = -1;

    size_t length() const { return cells.size(); }
    uint8_t read(int address) const { return cells.at(address); }
    void update(int address, uint8_t value) {
        if (cells.at(address) == value) return;
        ++wear[address];
        const bool cut = writes_until_cut >= 0 && writes_until_cut-- == 0;
        cells[address] = cut ? uint8_t(~value) : value;
        if (cut) throw PowerCut{};
    }
};

string framed(const string& body) {
    unsigned sum = 0;
    for (char byte : body) sum ^= uint8_t(byte);
    char tail[16];
    std::snprintf(tail, sizeof tail, "*%02X\r\n", sum);
    return "$" + body + tail;
}

// A box and a scoreboard on one cable.
struct Rig {
    Eeprom eeprom;
    std::unique_ptr<Journal<Eeprom>> journal;
    LineReader reader;
    Match match;
    uint32_t now_ms = 0, deaf_until_ms = 0;
    int boot = 4711, seq = 0, rally = 0, power_cuts = 0;

    Rig() {
        reset();
        state("READY", 0, "");
    }

    void reset(uint32_t deaf_ms = 0) {
        journal.reset(new Journal<Eeprom>(eeprom));
        match = Match(journal->load());
        reader = LineReader();
        now_ms = 0;
        deaf_until_ms = deaf_ms;
    }
    void save() {
        try {
            journal->save(match.saved());
        } catch (PowerCut) {
            ++power_cuts;
            reset(3000);
        }
    }
    void hear(const string& bytes) {
        for (char byte : bytes) {
            Message message;
            if (now_ms < deaf_until_ms || !reader.feed(byte, message)) continue;
            match.receive(message, now_ms);
            save();
        }
    }
    void press(Press button) {
        match.press(button, now_ms);
        save();
    }

    string line(const string& rest) { return framed("TT1," + to_string(boot) + "," + to_string(seq++) + "," + rest); }
    string start_line(int number, int age_ms = 600) {
        return line("START," + to_string(number) + "," + to_string(age_ms) + ",");
    }
    string end_line(int number, const string& result) {
        return line("END," + to_string(number) + ",900," + result + ",2000,");
    }
    string state_line(const string& name, int last, const string& result) {
        return line("STATE," + name + "," + to_string(last) + "," + result + ",1");
    }
    void state(const string& name, int last, const string& result) {
        now_ms += 1000;
        hear(state_line(name, last, result));
    }

    void begin() {
        press(Press::Start);
        for (int i = 0; i < 4; ++i) state("READY", rally, "");
    }
    // One rally for each of L, R and ? (nobody named).
    void play(const string& results) {
        for (char symbol : results) {
            const string result = symbol == '?' ? "" : string(1, symbol);
            now_ms += 5000;
            hear(start_line(++rally));
            now_ms += 2300;
            hear(end_line(rally, result));
            state("READY", rally, result);
        }
    }

    // The display in an even second (0) or an odd one (1), once any notice has gone.
    string shown(uint32_t second = 0) const {
        const Display display = match.display((now_ms / 2000 + 3) * 2000 + second * 1000);
        string text;
        for (int i = 0; i < DIGITS; ++i) text += string(1, display.text[i]) + (display.dots >> i & 1 ? "." : "");
        return text;
    }
    string notice() const { return match.display(now_ms).text; }
    int points() const { return match.saved().point_count; }
};

string times(int count, const string& text) { return count == 0 ? "" : text + times(count - 1, text); }

void the_warm_up_does_not_count() {
    Rig rig;
    rig.play("LR?");
    rig.press(Press::Left);
    CHECK(rig.shown() == " StArt  ");
    rig.begin();
    CHECK(rig.shown() == " 0. 00  0" && !rig.match.asking());
    rig.play("R");
    CHECK(rig.shown() == " 0. 00  1");
}

void a_rally_begun_before_the_press_does_not_count_whichever_lines_are_lost() {
    for (int heard = 0; heard < 16; ++heard) {
        Rig rig;
        rig.state("READY", 0, "");
        if (heard & 1) rig.hear(rig.start_line(1, 100));
        rig.now_ms += 100;
        rig.press(Press::Start);
        rig.now_ms += 200;
        if (!(heard & 1) && heard & 2) rig.hear(rig.state_line("READY", 0, ""));
        rig.now_ms += 200;
        if (!(heard & 1) && heard & 4) rig.hear(rig.start_line(1, 600));
        rig.state("RALLY", 0, "");
        rig.now_ms += 1300;
        if (heard & 8) rig.hear(rig.end_line(1, "L"));
        rig.state("READY", 1, "L");
        rig.state("READY", 1, "L");
        CHECK(rig.points() == 0);
        rig.rally = 1;
        rig.play("R");
        CHECK(rig.shown() == " 0. 00  1");
    }
}

void a_rally_first_heard_of_after_the_press_does_not_count() {
    Rig rig;
    rig.press(Press::Start);
    rig.now_ms += 60000;
    for (int i = 0; i < 3; ++i) rig.state("READY", 17, "L");
    CHECK(rig.points() == 0);
}

void a_serve_straight_after_the_press_counts_from_either_of_its_lines() {
    for (bool start_heard : {false, true}) {
        Rig rig;
        rig.state("READY", 0, "");
        rig.press(Press::Start);
        rig.now_ms += 700;
        if (start_heard) rig.hear(rig.start_line(1));
        rig.now_ms += 2300;
        if (!start_heard) rig.hear(rig.end_line(1, "L"));
        rig.state("READY", 1, "L");
        CHECK(rig.shown() == " 1. 00  0");
    }
}

void serve_deuce_and_lets() {
    Rig rig;
    rig.begin();
    rig.press(Press::Start);
    CHECK(rig.shown() == " 0 00  0.");
    rig.play("L");
    rig.press(Press::Start);
    rig.hear(rig.end_line(++rig.rally, "LET"));
    CHECK(rig.notice() == "  LEt   " && rig.shown() == " 1 00  0.");
    rig.play("R");
    CHECK(rig.shown() == " 1. 00  1");
    rig.play(times(9, "LR"));
    CHECK(rig.shown() == "10 00 10.");
    rig.play("L");
    CHECK(rig.shown() == "11. 00 10");
    rig.play("RLL");
    CHECK(rig.notice() == " CHAnGE ");
    CHECK(rig.shown() == " 0 01  0.");
}

void ends_change_at_five_in_the_deciding_game_and_undo_goes_back() {
    Rig rig;
    rig.begin();
    rig.play(times(44, "L") + "RLLLL");
    CHECK(rig.shown() == " 4. 22  1");
    rig.play("L");
    CHECK(rig.shown() == " 1. 22  5");
    rig.press(Press::Undo);
    CHECK(rig.shown() == " 4. 22  1" && rig.match.asking());
    rig.press(Press::Left);
    rig.play("LLLL");
    CHECK(rig.shown() == " 5. 22  5");
    rig.play("RRRRRR?L");
    CHECK(rig.shown() == " 5 23 11" && rig.shown(1) == "  End   " && !rig.match.asking());
    rig.press(Press::Undo);
    rig.press(Press::NoPoint);
    rig.state("READY", rig.rally, "L");
    CHECK(rig.shown() == " 5. 22 10");
    rig.press(Press::Clear);
    rig.reset();
    CHECK(rig.shown() == " StArt  ");
}

void questions_wait_in_order_and_outlast_a_reset() {
    Rig rig;
    rig.begin();
    rig.play(times(10, "L") + "?R?");
    rig.reset();
    CHECK(rig.shown() == "10 00  0." && rig.shown(1) == "L or r 3");
    rig.press(Press::Left);
    CHECK(rig.shown() == " 0. 01  1" && rig.shown(1) == "L or r  ");
    rig.press(Press::NoPoint);
    CHECK(rig.points() == 12 && rig.shown(1) == "no LinE ");
    rig.press(Press::Left);
    CHECK(rig.shown() == " 1 01  1.");
}

void the_limits_hold() {
    Rig rig;
    rig.begin();
    rig.press(Press::Undo);
    CHECK(rig.points() == 0 && !rig.match.asking());
    rig.play("L" + times(20, "?"));
    rig.press(Press::Undo);
    CHECK(rig.points() == 1 && rig.shown(1) == "L or r 8");
    for (int i = 0; i < 8; ++i) rig.press(Press::NoPoint);
    rig.play(times(140, "RL"));
    CHECK(rig.points() == MAX_POINTS && rig.notice() == "  FULL  ");
}

void bad_lines_are_ignored() {
    Rig rig;
    rig.begin();
    const string good = rig.end_line(1, "L");
    for (size_t at = 0; at + 2 < good.size(); ++at) {
        for (int bit = 0; bit < 8; ++bit) {
            string bad = good;
            bad[at] = char(bad[at] ^ 1 << bit);
            rig.hear(bad);
        }
    }
    const string body = "TT1,4711,9,END,1,900,L,2000,,";
    const string longest = body + string(80 - 6 - body.size(), '0');
    rig.hear(framed(longest + "0") + framed(longest + string(256, '0')) + framed("") + "$\r\n");
    rig.hear(framed("TT2,4711,9,END,1,900,L,2000,") + rig.line("END,1,900,L") + rig.line("END,1x,900,L,2000,"));
    rig.hear(rig.line("END,4294967297,900,L,2000,") + rig.line("ABORT,1") + rig.line("ACK,KEEP"));
    CHECK(rig.points() == 0 && !rig.match.asking());
    rig.hear("\xFF$TT1,47" + framed(longest));
    CHECK(rig.points() == 1);
    rig.hear(framed("TT1,47,9,STATE,READY,1,L,1"));
    for (int i = 0; i < 3; ++i) rig.state("READY", 1, "L");
    CHECK(rig.points() == 1);
}

void a_save_cut_at_any_byte_loses_nothing() {
    for (int writes = 0;; ++writes) {
        Rig rig;
        rig.begin();
        rig.play(times(9, "LR") + "L");
        rig.eeprom.writes_until_cut = writes;
        rig.hear(rig.end_line(++rig.rally, "R"));
        if (rig.power_cuts == 0) {
            CHECK(writes > 4);
            return;
        }
        CHECK(rig.points() == 19);
        for (int i = 0; i < 5; ++i) rig.state("READY", rig.rally, "R");
        CHECK(rig.shown() == "10. 00 10");
    }
}

void wear_is_spread_and_idling_writes_nothing() {
    Rig rig;
    rig.begin();
    rig.play(times(85, "LR"));
    const std::vector<int> wear = rig.eeprom.wear;
    CHECK(*std::max_element(wear.begin(), wear.end()) <= 11);
    for (int i = 0; i < 100; ++i) rig.state("READY", rig.rally, "R");
    rig.reset();
    rig.state("READY", rig.rally, "R");
    CHECK(rig.eeprom.wear == wear);
}

void a_bouncing_button_acts_once() {
    for (uint32_t down_ms : {5u, 200u, 5000u}) {
        Button button;
        int taps = 0, holds = 0;
        for (uint32_t ms = 0; ms < 6000; ++ms) {
            const bool bouncing = ms < 8 || (ms >= down_ms && ms < down_ms + 8);
            const Button::Event event = button.poll(bouncing ? ms % 2 : ms < down_ms, 0xFFFFFF00 + ms);
            taps += event == Button::Event::Tap;
            holds += event == Button::Event::Hold;
        }
        CHECK(taps == (down_ms == 200) && holds == (down_ms == 5000));
    }
}

// Keeps score by ends and hands the serve over turn by turn, so it shares no formula with the board.
struct Umpire {
    int points[2] = {}, games[2] = {};
    int serving = 0, opened = 0, serves = 0;
    bool changed_at_five = false;

    bool over() const { return std::max(games[0], games[1]) == 3; }
    void change_ends() {
        std::swap(points[0], points[1]);
        std::swap(games[0], games[1]);
        serving ^= 1;
        opened ^= 1;
    }
    void point(int end) {
        ++points[end];
        if (++serves == 2 || std::min(points[0], points[1]) >= 10) serving ^= 1, serves = 0;
        if (points[end] >= 11 && points[end] - points[!end] >= 2) {
            if (++games[end] == 3) return;
            points[0] = points[1] = serves = 0;
            serving = opened ^= 1;
            change_ends();
        } else if (games[0] + games[1] == 4 && points[end] == 5 && !changed_at_five) {
            changed_at_five = true;
            change_ends();
        }
    }
    string call() const {
        char text[64];
        std::snprintf(text, sizeof text, "%2d%s %d%d %2d%s", points[0], !over() && serving == 0 ? "." : "", games[0],
                      games[1], points[1], !over() && serving == 1 ? "." : "");
        return text;
    }
};

struct Tally {
    int lost_ends = 0, power_cuts = 0, deciders = 0;
};

void a_whole_match_on_a_bad_line(Tally& tally) {
    std::mt19937 random(seed);
    const auto chance = [&](unsigned percent) { return random() % 100 < percent; };
    Rig rig;
    Umpire umpire;
    int last = 0;
    string last_result;

    // True if the line went out whole.
    const auto send = [&](string line) {
        if (chance(3)) rig.reset(3000);
        if (chance(10)) {
            for (auto count = random() % 200; count > 0; --count) rig.hear(string(1, char(random())));
        }
        if (chance(15)) return false;
        const bool damaged = chance(15);
        if (damaged && chance(50)) {
            line.resize(random() % (line.size() - 2));
        } else if (damaged) {
            const size_t at = random() % (line.size() - 2);
            line[at] = char(line[at] ^ 1 << random() % 8);
        }
        rig.hear(line);
        return !damaged;
    };
    const auto wait = [&](int seconds, const string& state) {
        for (int i = 0; i < seconds; ++i) {
            rig.now_ms += 1000;
            send(rig.state_line(state, last, last_result));
        }
    };
    // Only the last result is repeated, so each pause ends with lines that get through.
    const auto settle = [&] {
        const int cuts = rig.power_cuts;
        for (int i = 0; i < 5 || (rig.power_cuts != cuts && i < 10); ++i) rig.state("READY", last, last_result);
    };

    rig.play("LRR?L");
    rig.begin();
    last = rig.rally;
    while (!umpire.over()) {
        if (chance(3)) {
            rig.boot = (rig.boot + 1 + int(random() % 65535)) % 65536;
            rig.rally = last = 0;
            last_result = "";
            wait(3, "SEARCH");
        }
        send(rig.start_line(++rig.rally));
        wait(2, "RALLY");
        if (chance(10)) {
            send(rig.line("ABORT," + to_string(rig.rally)));
            continue;
        }

        const bool let = chance(8), named = chance(60);
        const int end = chance(50);
        last = rig.rally;
        last_result = !named ? "" : let ? "LET" : end ? "R" : "L";
        if (chance(10)) rig.eeprom.writes_until_cut = int(random() % 8);
        tally.lost_ends += !send(rig.end_line(last, last_result));
        wait(4, "READY");
        settle();
        rig.eeprom.writes_until_cut = -1;

        CHECK(rig.match.saved().waiting_count == (named ? 0 : 1));
        if (!named && chance(20)) {
            rig.press(end ? Press::Left : Press::Right);
            rig.press(Press::Undo);
        }
        if (!named) rig.press(let ? Press::NoPoint : end ? Press::Right : Press::Left);
        if (!let) umpire.point(end);
        CHECK(rig.shown() == umpire.call());
    }
    tally.power_cuts += rig.power_cuts;
    tally.deciders += umpire.changed_at_five;
}

}  // namespace

int main() {
    the_warm_up_does_not_count();
    a_rally_begun_before_the_press_does_not_count_whichever_lines_are_lost();
    a_rally_first_heard_of_after_the_press_does_not_count();
    a_serve_straight_after_the_press_counts_from_either_of_its_lines();
    serve_deuce_and_lets();
    ends_change_at_five_in_the_deciding_game_and_undo_goes_back();
    questions_wait_in_order_and_outlast_a_reset();
    the_limits_hold();
    bad_lines_are_ignored();
    a_save_cut_at_any_byte_loses_nothing();
    wear_is_spread_and_idling_writes_nothing();
    a_bouncing_button_acts_once();

    constexpr unsigned MATCHES = 100;
    Tally tally;
    for (seed = 1; seed <= MATCHES; ++seed) a_whole_match_on_a_bad_line(tally);
    CHECK(tally.lost_ends > 1000 && tally.power_cuts > 100 && tally.deciders > 10);
    std::printf("scoreboard: %u matches right, with %d lost ENDs, %d torn saves and %d deciding games\n", MATCHES,
                tally.lost_ends, tally.power_cuts, tally.deciders);
}
