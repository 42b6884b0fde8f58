# Needs the Debian packages g++, gcc-avr, avr-libc and arduino-core-avr.
OUT := ../../target/scoreboard
ARDUINO := /usr/share/arduino/hardware/arduino/avr
CORE := $(ARDUINO)/cores/arduino

LOGIC := match.cpp protocol.cpp
HEADERS := $(wildcard *.h)
STRICT := -std=gnu++11 -Wall -Wextra -Werror
AVR := -mmcu=atmega328p -DF_CPU=16000000L -Os -ffunction-sections -fdata-sections \
	-I$(CORE) -I$(ARDUINO)/variants/standard -I$(ARDUINO)/libraries/EEPROM/src
AVR_CXX := $(AVR) -fno-exceptions -fno-threadsafe-statics
CORE_OBJECTS := $(patsubst %,$(OUT)/core/%.o,main.cpp abi.cpp HardwareSerial.cpp HardwareSerial0.cpp Print.cpp \
	hooks.c wiring.c wiring_digital.c wiring_shift.c)

.PHONY: test sketch
.DELETE_ON_ERROR:

test: $(OUT)/host-test sketch
	$(OUT)/host-test

sketch: $(OUT)/scoreboard.hex

$(OUT)/host-test: test/host.cpp $(LOGIC) $(HEADERS) Makefile | $(OUT)/core
	$(CXX) $(STRICT) -g -fsanitize=undefined,bounds-strict -fno-sanitize-recover=all -I. -o $@ $< $(LOGIC)

$(OUT)/scoreboard.hex: $(OUT)/scoreboard.elf
	avr-objcopy -O ihex -R .eeprom $< $@
	avr-size $<

$(OUT)/scoreboard.elf: scoreboard.ino $(LOGIC) $(HEADERS) $(CORE_OBJECTS) Makefile
	avr-g++ $(STRICT) $(AVR_CXX) -Wl,--gc-sections -o $@ -x c++ $< $(LOGIC) -x none $(CORE_OBJECTS)

$(OUT)/core/%.cpp.o: $(CORE)/%.cpp | $(OUT)/core
	avr-g++ -std=gnu++11 $(AVR_CXX) -c -o $@ $<

$(OUT)/core/%.c.o: $(CORE)/%.c | $(OUT)/core
	avr-gcc -std=gnu11 $(AVR) -c -o $@ $<

$(OUT)/core:
	mkdir -p $@
