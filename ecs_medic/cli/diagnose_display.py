"""What `ecs-medic diagnose` shows of a service, or of a stuck stack that has none."""

from rich.text import Text

from ecs_medic import wiring
from ecs_medic.aws.caller import Aws
from ecs_medic.aws.stack_resources import StackResources, read_root
from ecs_medic.cli.account import stack_services
from ecs_medic.cli.explanation import Explanation
from ecs_medic.cli.github.step import Result, publish
from ecs_medic.cli.markdown import Verbatim
from ecs_medic.cli.output import console, print_json
from ecs_medic.cli.report import Report
from ecs_medic.cli.tables import say, sections
from ecs_medic.diagnosis.stuck_stack import StuckStack, stuck_stack
from ecs_medic.text import plain

_STYLES = {"healthy": "green", "progressing": "cyan", "stuck": "bold red"}


def reported_alone(aws: Aws, name: str, as_json: bool) -> bool:
    """A stuck stack may have no service left to be reported with."""
    root, resources = read_root(aws, name), StackResources(aws)
    stuck = root and stuck_stack(root, aws.region, resources, wiring.now())
    if not stuck or (not resources.failures and stack_services(aws, name)):
        return False
    unread = [plain(str(each), 300) for each in resources.failures]
    if as_json:
        found = {"verdict": "stuck", "action": "notify", "reason": stuck.summary, "evidence": stuck.evidence}
        advice = {"fix": "\n".join((stuck.fix, *stuck.commands)), "commands": stuck.commands}
        absent = dict.fromkeys(("cause", "target", "error_rate", "cluster", "service", "revision"))
        rest = {"unread": unread, "region": aws.region, "stack": stuck.as_json()}
        print_json(absent | found | advice | Explanation().as_json() | rest)
    else:
        sections(_stack_section(stuck) | {"Could not be read": tuple(unread)})
        say()
    lists = {"Why": stuck.evidence, "What to do": (stuck.fix, *stuck.commands), "Could not be read": unread}
    publish(Result("error", f"The stack {name} is stuck", stuck.summary, lists))
    return True


def _stack_section(stack: StuckStack | None) -> dict[str, tuple[str, ...]]:
    return {"Stuck stack": (stack.summary, *stack.evidence, stack.fix, *stack.commands)} if stack else {}


def show(found: Report) -> None:
    verdict, stack = _verdict(found)
    style = _STYLES.get(found.diagnosis.verdict, "yellow")
    label = found.service.id.label
    console().print(Text.assemble((label, "bold"), "  ", (verdict, style), (stack, "bold red")))
    console().print(plain(found.diagnosis.reason, 4000))
    sections(_sections(found))
    say()


def as_result(found: Report) -> Result:
    verdict = found.diagnosis.verdict
    well = verdict in ("healthy", "progressing")
    return Result(
        "error" if verdict == "stuck" or found.stack else "notice" if well else "warning",
        f"{found.service.id.label} {''.join(_verdict(found))}",
        found.diagnosis.reason,
        _sections(found),
    )


def _verdict(found: Report) -> tuple[str, str]:
    """The service's, and a remark on its stack."""
    diagnosis = found.diagnosis
    stack = f"  (its stack is in {found.stack.status})" if found.stack else ""
    return ": ".join(filter(None, (diagnosis.verdict, diagnosis.present_cause))), stack


def _sections(found: Report) -> dict[str, tuple[str, ...]]:
    plan = found.plan
    target = f" ({plan.target})" if plan.target else ""
    return {
        **found.explanation.sections(),
        "Evidence": found.diagnosis.evidence,
        f"Repair mode would {plan.action}{target}" if plan.action != "none" else "For now": found.decision,
        "What to do": found.fixes,
        "By hand": tuple(map(Verbatim, plan.commands)),
        **_stack_section(found.stack),
        "Could not be read": found.unread,
    }
