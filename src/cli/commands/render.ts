import type { Command } from 'commander';
import { withExamples, withTemplateFlags } from '../flags.js';
import { type InputFlags, inputOptions } from '../options.js';
import { printData, printProblems } from '../print.js';

export function addRender(program: Command): void {
  const command = withTemplateFlags(
    program.command('render').description('Print templates as YAML; prints nothing if any fails'),
  );
  withExamples(command, 'davit render -f templates/ --current-sha "$GIT_SHA" --bindings replicas=3 @production.yaml');
  command.action(async (flags: InputFlags) => {
    const { renderTemplates } = await import('../../manifests/render.js');
    const { output, notices } = await renderTemplates(await inputOptions(flags));
    await printProblems(notices);
    await printData(output);
  });
}
