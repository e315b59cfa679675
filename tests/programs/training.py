"""usage: training.py ddp|lightning|accelerate

Trains a tiny model for 12 steps, saves it after each, and prints its weights. It goes on from a saved
model. FAULTS names what befalls each try, in its third step: crash, hang, or wait.
"""
import os
import signal
import sys
import time
from pathlib import Path

import torch

STEPS = 12
TRY = int(os.environ.get("PXRUN_TRY", 1))
FAULT = [*os.environ.get("FAULTS", "").split(), None][TRY - 1]
RANK, RANKS = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
steps_in_this_try = 0


def make_model():
    torch.manual_seed(1)
    return torch.nn.Linear(3, 1)


def loss_of(model, step):
    global steps_in_this_try
    steps_in_this_try += 1
    if RANK == 0:
        print(f"try {TRY} step {step} on {os.uname().nodename}")
    if steps_in_this_try == 3 and RANK == RANKS - 1 and FAULT:
        if FAULT == "crash":
            os.kill(os.getpid(), signal.SIGSEGV)
        while FAULT == "wait":
            Path("waiting").write_text("")
            time.sleep(0.5)
        time.sleep(3600)
    inputs = torch.randn(8, 3, generator=torch.Generator().manual_seed(step * RANKS + RANK))
    return (model(inputs) - inputs.sum(1, keepdim=True)).square().mean()


def train(model, wrapped, optimizer, backward):
    for step in range(model.saved_steps, STEPS):
        optimizer.zero_grad()
        backward(loss_of(wrapped, step))
        optimizer.step()
        if RANK == 0:
            torch.save((step + 1, model.state_dict()), "saved.new")
            os.rename("saved.new", "saved")


def restored_model():
    model = make_model()
    model.saved_steps, weights = torch.load("saved") if Path("saved").exists() else (0, model.state_dict())
    model.load_state_dict(weights)
    return model


def by_ddp():
    model = restored_model()
    torch.distributed.init_process_group("gloo")
    train(model, torch.nn.parallel.DistributedDataParallel(model), torch.optim.SGD(model.parameters(), 0.1),
          torch.Tensor.backward)
    torch.distributed.destroy_process_group()
    return model


def by_accelerate():
    import accelerate
    model = restored_model()
    accelerator = accelerate.Accelerator(cpu=True)
    assert accelerator.num_processes == RANKS
    train(model, *accelerator.prepare(model, torch.optim.SGD(model.parameters(), 0.1)), accelerator.backward)
    accelerator.end_training()
    return model


def by_lightning():
    import lightning

    class Module(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.model = make_model()

        def training_step(self, _):
            return loss_of(self.model, self.global_step)

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.1)

    module, nodes = Module(), int(os.environ["GROUP_WORLD_SIZE"])
    saver = lightning.pytorch.callbacks.ModelCheckpoint(".", "saved", enable_version_counter=False)
    trainer = lightning.Trainer(accelerator="cpu", strategy="ddp", num_nodes=nodes, devices=RANKS // nodes, max_epochs=STEPS,
                                callbacks=[saver], logger=False, enable_progress_bar=False, enable_model_summary=False)
    trainer.fit(module, torch.utils.data.DataLoader(range(RANKS)), ckpt_path="saved.ckpt" if Path("saved.ckpt").exists() else None)
    return module.model


trained = {"ddp": by_ddp, "lightning": by_lightning, "accelerate": by_accelerate}[sys.argv[1]]()
if RANK == 0:
    print("weights", *(f"{weight:.5f}" for weight in trained.weight.flatten().tolist()))
