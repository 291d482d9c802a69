"""Promise 8: the way back is the last revision seen to work, whatever was once thought of it."""

import math
from collections.abc import Iterator

from soak.promises.breach import Breach
from soak.revisions import last_to_work, objection_to
from soak.witness import Witness

_TAKEN_WITHIN = 1200.0  # beyond the service's patience
_SUSPECTED_FOR = 900.0  # an outage, after it has ended


def the_last_to_work_is_chosen(witness: Witness) -> Iterator[Breach]:
    for deed in witness.deeds:
        if deed.repair == "roll_back" and deed.wrong_way and deed.after.rollout:
            left = deed.before.rollout
            raced = not deed.looked_wrong or bool(left and deed.could_not_see(left.at, "DescribeServices"))
            yield Breach(f"{deed} chose revision {deed.after.rollout.revision}, but {deed.wrong_way}", raced)
    yield from (Breach(text) for text, due in not_taken(witness) if witness.run.now >= due)


def not_taken(witness: Witness) -> Iterator[tuple[str, float]]:
    """Each rollback that is owed, and when. Only where nothing could rightly hold one back."""
    run, world = witness.run, witness.run.world
    outages = [each for each in run.scenario.happenings if each.do == "outage"]
    clear_at = max((each.at + (each.lasts or math.inf) + _SUSPECTED_FOR for each in outages), default=0)
    upset = clear_at == math.inf or any(each.do == "put_setting" for each in run.scenario.happenings)
    if upset or run.record.faults or any(each.kind == "digest" for each in run.record.notifications):
        return
    for name, service in world.services.items():
        rollout, definition = next(reversed(service.rollouts), None), service.primary.definition
        if not rollout or rollout.rollback or rollout.outcome != "in_progress" or service.spec.stack:
            continue
        rules, last = witness.rules(name), last_to_work(world, service, definition)
        repairs = [each.service for each in witness.deeds if each.repair]
        spent = repairs.count(name) >= rules.max_repairs_per_day
        spent |= len(repairs) >= rules.max_account_repairs_per_hour
        if spent or rules.objection("roll_back") or rules.mode == "approve" or not last or not last[0].active:
            continue
        if objection_to(world, definition, service.stopped):
            text = f"{name} was left on revision {rollout.revision}, though {last[0].number} had worked"
            yield text, max(rollout.at, clear_at) + rules.patience_seconds + _TAKEN_WITHIN
