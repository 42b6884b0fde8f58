# Trains every model, in the environment of environment.yml. README.md explains the steps.
export WORK ?= $(abspath ../../target/train)
EXPORTER := ../../target/release/examples/training_data

.PHONY: install folds
.SECONDARY:

# The shipped models, which have seen every fold.
install: $(WORK)/all/rally.onnx
	cp $(WORK)/all/*.onnx ..

# For measuring. Fold 1 is left out of every model; folds 2 and 3 of all but the scene model, which takes longest.
folds: $(foreach fold,1 2 3,$(WORK)/fold$(fold)/rally.onnx)

leave_out = $(if $(filter fold%,$*),--leave-out $(*:fold%=%))

$(EXPORTER):
	cargo build --release --locked --example training_data

$(WORK)/pictures.jsonl:
	python teach.py

$(WORK)/simulated.jsonl: | $(EXPORTER)
	$(EXPORTER) pictures 600 $(WORK)

$(WORK)/matches: | $(EXPORTER)
	mkdir -p $@
	$(EXPORTER) matches 2500 $@

# elsewhere/ is a folder of photographs that you supply.
$(WORK)/fold1/scene.onnx: $(WORK)/pictures.jsonl $(WORK)/simulated.jsonl $(WORK)/elsewhere
	python train_scene.py --leave-out 1

$(WORK)/all/scene.onnx: $(WORK)/fold1/scene.onnx
	python train_scene.py --start-from $(WORK)/fold1/scene.pt --steps 4000

$(WORK)/fold2/scene.onnx $(WORK)/fold3/scene.onnx: $(WORK)/all/scene.onnx
	install -D -m 644 $< $@

$(WORK)/%/appearance.onnx: $(WORK)/pictures.jsonl
	python train_appearance.py $(leave_out)

$(WORK)/boot/clips: $(WORK)/fold1/scene.onnx $(WORK)/fold1/appearance.onnx | $(EXPORTER)
	install -D -m 644 -t $(@D) $^
	python bootstrap.py $(@D)
	python export_clips.py $(@D) --patches

$(WORK)/%/ball.onnx: $(WORK)/boot/clips
	python train_ball.py $(leave_out) $(WORK)/boot

$(WORK)/features/clips: $(WORK)/fold1/ball.onnx
	install -D -m 644 -t $(@D) $(WORK)/boot/*.onnx
	cp $< $(@D)
	python export_clips.py $(@D)

$(WORK)/%/rally.onnx: $(WORK)/features/clips $(WORK)/matches $(WORK)/%/scene.onnx $(WORK)/%/appearance.onnx $(WORK)/%/ball.onnx
	python train_rally.py $(leave_out) $(WORK)/features

.DELETE_ON_ERROR:
