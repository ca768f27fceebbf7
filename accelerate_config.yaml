# accelerate launch --config_file accelerate_config.yaml train.py
# One process, on the GPU if there is one and otherwise on every core.
# For several GPUs, set distributed_type to MULTI_GPU and num_processes to their number.
compute_environment: LOCAL_MACHINE
distributed_type: "NO"
num_machines: 1
num_processes: 1
machine_rank: 0
use_cpu: false
# train.py chooses bf16 by itself where the hardware has it; --bf16 and --fp16 override that.
mixed_precision: "no"
dynamo_config:
  dynamo_backend: "NO"
