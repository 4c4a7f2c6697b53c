import { type Command, InvalidArgumentError } from 'commander';
import type { ServiceFlags } from '../../plan/knative.js';
import { duration, repeated, wholeNumber, withExamples, withRunFlags } from '../flags.js';
import type { RunFlags } from '../options.js';
import { type Pairs, pair, pairs } from '../pairs.js';
import { printData } from '../print.js';

interface Flags extends RunFlags, ServiceFlags {
  cmd?: string[];
  arg?: string[];
  request?: Pairs;
  limit?: Pairs;
  label?: Pairs;
  annotation?: Pairs;
  filename?: string;
  namespace?: string;
  context?: string;
  wait: boolean;
  waitTimeout?: number;
}

const WAIT_TIMEOUT_MS = 600_000;

export function addService(program: Command): void {
  const command = program
    .command('service')
    .description('Manage Knative Services')
    .command('apply')
    .description('Create or update a Knative Service. Each call states all of it, so an option left out is removed')
    .argument('[name]', "the Service's name; may be left out with -f")
    .optionsGroup('Service:')
    .option('-f, --filename <path>', 'a Service to start from; the flags override it')
    .option('--image <image>', 'the image to run')
    .option('-e, --env <pair>', 'NAME=value; repeatable', pair)
    .option('--env-from <source>', 'cm:NAME or secret:NAME; repeatable', envSource)
    .option('-p, --port <port>', 'the port that it listens on: 8080 or h2c:8080', port)
    .option('--cmd <word>', "a word of the command, in place of the image's entrypoint; repeatable", repeated)
    .option('--arg <word>', 'an argument; repeatable', repeated)
    .option('--request <pairs>', 'cpu=100m,memory=256Mi', pairs)
    .option('--limit <pairs>', 'cpu=1,memory=512Mi', pairs)
    .option('--scale-min <count>', 'the fewest replicas', wholeNumber)
    .option('--scale-max <count>', 'the most replicas; 0 for no limit', wholeNumber)
    .option('-l, --label <pair>', 'name=value, on the Service and its revisions; repeatable', pair)
    .option('-a, --annotation <pair>', 'name=value, on the Service and its revisions; repeatable', pair)
    .option('--service-account <name>', 'the ServiceAccount to run as')
    .optionsGroup('Waiting:')
    .option('--no-wait', 'return once it is written')
    .option('--wait-timeout <duration>', 'how long to wait for Ready (default: 10m)', duration);
  withRunFlags(command)
    .option('-n, --namespace <namespace>', "by default the file's, else the context's")
    .option('--context <context>', 'by default the current one');
  withExamples(command, 'davit service apply hello --image ghcr.io/acme/hello:1.4 --env GREETING=hi --port 8080');

  command.action(async (name: string | undefined, flags: Flags) => {
    if (flags.scaleMax && (flags.scaleMin ?? 0) > flags.scaleMax)
      command.error('error: --scale-min is above --scale-max');
    const [{ execute }, { applyService }] = await Promise.all([
      import('../execute.js'),
      import('../../commands/service-apply.js'),
    ]);
    const { cmd, arg, request, limit, label, annotation, waitTimeout = WAIT_TIMEOUT_MS } = flags;
    const stated = {
      ...flags,
      command: cmd,
      args: arg,
      requests: request,
      limits: limit,
      labels: label,
      annotations: annotation,
    };
    let url: string | undefined;
    const onUrl = (found: string) => {
      url = found;
    };
    await execute(flags, (hooks) =>
      applyService({ ...flags, ...hooks, name, flags: stated, waitTimeoutMs: waitTimeout, onUrl }),
    );
    // Through URL, which leaves no control character in it.
    if (url && flags.output !== 'json' && URL.canParse(url))
      await printData(`${new URL(url).href.replace(/\/$/, '')}\n`);
  });
}

function envSource(text: string, earlier: NonNullable<ServiceFlags['envFrom']> = []): ServiceFlags['envFrom'] {
  const [, prefix, name] = /^(cm|config-map|sc|secret):(.+)$/.exec(text) ?? [];
  if (!prefix || !name) throw new InvalidArgumentError('Write cm:NAME or secret:NAME.');
  return [...earlier, { kind: prefix.startsWith('s') ? 'Secret' : 'ConfigMap', name }];
}

function port(text: string): ServiceFlags['port'] {
  const [, name, number] = /^(?:([a-z0-9-]+):)?(\d+)$/.exec(text) ?? [];
  const containerPort = Number(number);
  if (!(containerPort >= 1 && containerPort <= 65_535))
    throw new InvalidArgumentError('Write a port from 1 to 65535, such as 8080 or h2c:8080.');
  return { ...(name && { name }), containerPort };
}
