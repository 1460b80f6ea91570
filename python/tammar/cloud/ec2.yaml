# Three machines on EC2, for `ray up`. QuokkaClusterManager starts from this file too.
#
# In the current folder, first:
#   ray get-auth-token --generate
#   git -C TAMMAR_CHECKOUT archive --prefix=tammar/ HEAD | gzip > tammar.tar.gz

cluster_name: tammar
max_workers: 2

provider:
  type: aws
  region: us-east-1
  # One zone, since shuffles between zones are slower and are billed.
  availability_zone: us-east-1a
  # `ray down` terminates the machines. With true it stops them.
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: {}
    node_config: &machine
      InstanceType: r6i.2xlarge
      # For `ray up`, put the image's id here. The head launches the other machines, and its role may
      # not read SSM parameters. QuokkaClusterManager looks the id up by itself.
      ImageId: resolve:ssm:/aws/service/canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id
      # Spill files and the outputs kept for recovery go to this disk.
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 200, VolumeType: gp3}
  worker:
    # Keep these equal, unless you give RayCluster an idle_timeout.
    min_workers: 2
    max_workers: 2
    resources: {}
    # To read private buckets, add an IamInstanceProfile that may.
    node_config:
      <<: *machine

file_mounts:
  ~/tammar.tar.gz: ./tammar.tar.gz
  ~/.ray/auth_token: ~/.ray/auth_token
cluster_synced_files: []

setup_commands:
  - cloud-init status --wait || true
  - sudo apt-get update && sudo apt-get install --yes g++ python3-dev python3-venv
  - test -d ~/venv || (python3 -m venv ~/venv && echo 'source ~/venv/bin/activate' >> ~/.bashrc)
  - test -x ~/venv/bin/tammar || ~/venv/bin/pip install "$HOME/tammar.tar.gz[ray]" 'ray[default]' boto3
head_setup_commands: []
worker_setup_commands: []

head_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --head --port=6379 --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379
