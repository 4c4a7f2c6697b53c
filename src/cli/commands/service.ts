import type { Command } from 'commander';
import { SCHEMA } from '../../options/schema.js';
import { addCommand } from '../command.js';
import { printData } from '../print.js';

export function addService(program: Command): void {
  const service = program.command('service').description('Manage Knative Services');
  addCommand(service, {
    name: 'service apply',
    description:
      'Create or update a Knative Service. Each call declares the whole Service, so omitted settings are removed',
    examples: ['davit service apply hello --image ghcr.io/acme/hello:1.4 --env GREETING=hi --port 8080'],
    async action(options, command) {
      const { scaleMin = 0, scaleMax, verifyResult: wait = true } = options;
      if (options.scale && (options.scaleMin ?? scaleMax) !== undefined)
        command.error(
          'error: --scale cannot be used with --scale-min or --scale-max. Give both bounds as --scale MIN..MAX',
        );
      if (scaleMax && scaleMin > scaleMax) command.error('error: --scale-min is greater than --scale-max');
      const [{ execute }, { applyService }] = await Promise.all([
        import('../execute.js'),
        import('../../commands/service-apply.js'),
      ]);
      const waitTimeoutMs = options.globalTimeoutMs ?? SCHEMA['service apply'].globalTimeoutMs.default;
      const urls: string[] = [];
      const onUrl = (url: string) => void urls.push(url);
      // ServiceFlags has mutable arrays.
      const flags = { ...options, command: options.command?.slice(), args: options.args?.slice() };
      await execute(options, (own, host) => applyService({ ...own, flags, wait, waitTimeoutMs, onUrl }, host));
      // Parsing the URL escapes any control characters that came from the cluster.
      for (const url of urls.filter((it) => options.output !== 'json' && URL.canParse(it)))
        await printData(`${new URL(url).href.replace(/\/$/, '')}\n`);
    },
  });
}
