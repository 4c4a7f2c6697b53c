name: davit
description: Deploys to Kubernetes and says truthfully whether it worked
branding:
  icon: anchor
  color: blue
inputs:
  command:
    description: The command and its flags, such as "deploy shop production -f manifests/". It is split at white space, with no shell and no quotes
    required: true
  args:
    description: More arguments, one on each line, each passed as it is
  working-directory:
    description: The directory to run davit in
  stdout-file:
    description: A file that takes davit's standard output, such as a diff, instead of the log
  executable:
    description: The path of a davit to run. By default, the executable of this action's release is downloaded
  sha256:
    description: The checksum that the downloaded archive must have. By default, the one that the release lists
outputs:
  status:
    description: success, failure, timeout or interrupted
  revision:
    description: The number of the release that was recorded. Empty if there is none, or if there are several targets
  targets:
    description: With --target or --all-targets, a JSON list of each target's name, status and revision. Otherwise []
runs:
  using: node24
  main: action/main.js
