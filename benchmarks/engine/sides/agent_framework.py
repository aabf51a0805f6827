"""Microsoft's Agent Framework: workflows of executors, with no checkpoints."""

from itertools import pairwise

from agent_framework import Executor, WorkflowBuilder, WorkflowContext, handler

PACKAGES = ("agent-framework-core",)
ONE_RUN_AT_A_TIME = True


class Step(Executor):
    def __init__(self, name, body, is_last=lambda number: False):
        super().__init__(id=name)
        self._body, self._is_last = body, is_last

    @handler
    async def work(self, number: int, context: WorkflowContext[int, int]) -> None:
        number = await self._body(number)
        await (context.yield_output if self._is_last(number) else context.send_message)(number)


class Fork(Executor):
    @handler
    async def work(self, number: int, context: WorkflowContext[int]) -> None:
        await context.send_message(number)


class Join(Executor):
    def __init__(self, body):
        super().__init__(id="join")
        self._body = body

    @handler
    async def work(self, numbers: list[int], context: WorkflowContext[int, int]) -> None:
        await context.yield_output(await self._body(numbers))


def _from(start):
    return WorkflowBuilder(start_executor=start, max_iterations=1_000_000)


def _running(builder):
    workflow = builder.build()

    async def run(number):
        [output] = (await workflow.run(number)).get_outputs()
        return output

    return run


async def chain(bodies):
    steps = [Step(f"n{at}", body) for at, body in enumerate(bodies[:-1])]
    steps.append(Step("last", bodies[-1], lambda number: True))
    return _running(_from(steps[0]).add_chain(steps))


async def loop(body, rounds):
    step = Step("body", body, lambda number: number >= rounds)
    return _running(_from(step).add_edge(step, step))


async def fork(arms, join):
    steps = [[Step(f"n{which}_{at}", body) for at, body in enumerate(arm)] for which, arm in enumerate(arms)]
    builder = _from(start := Fork(id="fork")).add_fan_out_edges(start, [arm[0] for arm in steps])
    for arm in steps:
        for one, following in pairwise(arm):
            builder.add_edge(one, following)
    return _running(builder.add_fan_in_edges([arm[-1] for arm in steps], Join(join)))
