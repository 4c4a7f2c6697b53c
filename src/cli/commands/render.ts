import type { Command } from 'commander';
import { SCHEMA } from '../../options/schema.js';
import { addCommand } from '../command.js';
import { printData, printProblems } from '../print.js';

export function addRender(program: Command): void {
  addCommand(program, {
    name: 'render',
    description: 'Render templates to YAML; prints nothing if any template fails',
    schema: SCHEMA.render,
    examples: ['davit render -f templates/ --current-sha "$GIT_SHA" --bindings replicas=3 @production.yaml'],
    async action(options) {
      const { renderTemplates } = await import('../../manifests/render.js');
      const { output, notices } = await renderTemplates(options);
      await printProblems(notices);
      await printData(output);
    },
  });
}
