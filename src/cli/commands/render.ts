import type { Command } from 'commander';
import { DavitError } from '../../model/errors.js';
import { chartErrors } from '../../options/chart-schema.js';
import { SCHEMA } from '../../options/schema.js';
import { valueErrors } from '../../options/validate.js';
import { addCommand, type OptionsOf } from '../command.js';
import { printData, printProblems } from '../print.js';

export function addRender(program: Command): void {
  addCommand(program, {
    name: 'render',
    description: 'Render templates to YAML; prints nothing if any template fails',
    examples: [
      'davit render -f templates/ --current-sha "$GIT_SHA" --bindings replicas=3 @production.yaml',
      'davit render --chart ./chart --release shop --namespace shop --values production.yaml',
    ],
    async action({ chosen, ...flags }, command) {
      const [target, another] = chosen?.waves.flat() ?? [];
      if (another) command.error('error: render prints the manifests of one target. Name it with --target');
      const options = target?.options ?? flags;
      const { renderTemplates } = await import('../../manifests/render.js');
      const chart = await renderChart(options);
      const { output, notices } = await renderTemplates(options, chart?.sources);
      await printProblems([...(chart?.notices ?? []), ...notices]);
      await printData(output);
    },
  });
}

/** As for a first deploy, and without the cluster. */
async function renderChart(options: OptionsOf<'render'>) {
  const errors = [...valueErrors(SCHEMA.render, options), ...chartErrors(options)];
  if (errors.length > 0) throw new DavitError(errors.map((message) => ({ message })));
  const { chart, release } = options;
  if (chart === undefined || release === undefined) return undefined;

  const { openChart } = await import('../../manifests/helm/chart.js');
  const opened = await openChart({ ...options, chart, release });
  const output = await opened.template({ isUpgrade: false });
  if (output.problems.length > 0) throw new DavitError(output.problems);
  return output;
}
