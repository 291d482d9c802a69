"""One pass, from a stored status and a hand-built observation."""

from copy import deepcopy
from dataclasses import replace
from datetime import timedelta

import pytest

from ecs_medic.aws.services import parse_service
from ecs_medic.controller.observation import Observation
from ecs_medic.controller.reconcile import reconcile
from ecs_medic.diagnosis.identity import follow
from ecs_medic.model.diagnosis import MEDIC, PERSON, Diagnosis
from ecs_medic.model.memory import Memory, Undoing
from ecs_medic.model.neighbours import Failing
from ecs_medic.model.ownership import Owner, Stack
from ecs_medic.model.vocabulary import Action, Cause, Mode, Verdict
from ecs_medic.remedies.plan import NOTHING, Defer, Propose, Refuse
from ecs_medic.remedies.protocol import Aftermath, Escalation, Review
from ecs_medic.remedies.roll_back import WayBack
from ecs_medic.settings.documents import Effective
from ecs_medic.settings.schema import Settings
from ecs_medic.status.account import AccountStatus, Claim
from ecs_medic.status.incident import Incident, Phase
from ecs_medic.status.repair import Progress, ServiceLoan
from ecs_medic.status.service import ServiceStatus
from tests.account import NOW, Account, ago, revision_arn
from tests.controller.rig import API, WEB, DictTable
from tests.status.built import incident, notice, repair

SERVICE, MEMORY = parse_service(Account().service, "us-east-1", "prod"), Memory()
ROLLOUT = follow(SERVICE, MEMORY, NOW).key
STUCK = Diagnosis(Verdict.STUCK, "It is stuck.", Cause.APP_CRASHED, failing=True)
WELL = {"diagnosis": Diagnosis(Verdict.HEALTHY, "It is well."), "plan": NOTHING, "in_flight": False}
BACK = WayBack(revision_arn(7), {}, ["update"], "", False)
ROLL_BACK = Propose(Action.ROLL_BACK, "Why.", revision_arn(7), command=BACK, condemns=revision_arn(8))
OUTAGE = AccountStatus(key="account", outage_until=NOW + timedelta(minutes=9))
LOAN = ServiceLoan(action=Action.RELAX_LIMITS, rollout=ROLLOUT, order={}, at=NOW)


def mode(name, **given):
    return Effective(Settings(mode=name), **given)


def stored(*repairs, status=None, **given):
    made = incident(
        rollout=ROLLOUT, repairs=[repair(**{"rollout": ROLLOUT} | each) for each in repairs], **given
    )
    return ServiceStatus(key=WEB, incident=made, **status or {})


def run(status=None, **given):
    """Every pass here also shows that neither of its inputs is changed."""
    seen = Observation(SERVICE.id, NOW, mode(Mode.REPAIR), STUCK, ROLL_BACK, SERVICE, MEMORY, in_flight=True)
    inputs = status or ServiceStatus(key=WEB), replace(seen, **given)
    before = deepcopy((inputs[0], inputs[1].memory, inputs[1].account, inputs[1].reviews))
    result = reconcile(*inputs)
    assert (inputs[0], inputs[1].memory, inputs[1].account, inputs[1].reviews) == before
    return result


def outcome(result):
    return result.step and result.step.action, [each.kind for each in result.status.outbox]


def saved(result):
    table = DictTable()
    for edit in (*result.before_save, *result.after_save):
        edit(table)
    return table


def test_a_stuck_rollout_opens_an_incident_with_an_intent_and_announces_nothing_yet():
    result = run()
    intent, made = result.status.incident.pending_repair, result.status.incident
    assert (result.step, result.status.outbox) == (("roll_back", "repair_service"), [])
    assert (intent.rollout, intent.state_seen, intent.desired_seen) == (ROLLOUT, "IN_PROGRESS", 2)
    assert (intent.order, result.status.memory.failed) == (BACK.as_order(), (revision_arn(8),))
    assert (made.action, made.phase, result.metrics) == (Action.ROLL_BACK, Phase.REPAIRING, ["Incidents"])
    assert list(saved(result).load(AccountStatus, "account").failing) == [WEB]


@pytest.mark.parametrize("given", [WELL, {"effective": mode(Mode.IGNORE)}])
def test_a_well_or_ignored_service_opens_no_incident(given):
    result = run(**given)
    assert (outcome(result), result.status.incident, saved(result).rows) == ((None, []), None, {})


@pytest.mark.parametrize(
    ("status", "given", "kinds"),
    [
        (None, {"effective": mode(Mode.OBSERVE)}, ["would_repair"]),
        (None, {"effective": mode(Mode.REPAIR, paused_by="/ecs-medic/paused")}, ["would_repair"]),
        (None, {"plan": Refuse("No.")}, ["stuck"]),
        (None, {"plan": Defer("Wait.")}, []),
        (None, {"plan": Defer("Wait."), "diagnosis": replace(STUCK, capacity_lost=True)}, ["stuck"]),
        (
            None,
            {"plan": Refuse("No."), "diagnosis": Diagnosis(Verdict.ROLLING_BACK, "", undone="web:9")},
            ["not_live"],
        ),
        (None, {"account": OUTAGE}, []),
        (None, {"account": AccountStatus(key="account", repaired_at=[NOW] * 10)}, ["escalated"]),
        (None, {"repair_claim": Claim(key="cancel", holder=API)}, []),
        (stored(stuck_at=ago(6)), {"repair_claim": Claim(key="cancel", holder=API)}, ["stuck"]),
        (stored(status={"repaired_at": [NOW] * 3}), {}, ["escalated"]),
        (stored({"progress": "abandoned"}, unmade=3, retry_at=ago(-1)), {}, ["escalated"]),
        (stored(), {"effective": mode(Mode.IGNORE)}, []),
        (stored(), {"service": None}, []),
        (stored(), {"diagnosis": replace(STUCK, verdict=Verdict.SUSPECT)}, []),
        (stored({"progress": "applied"}), {}, []),
        (stored({"progress": "failed"}), {"plan": Refuse("No.")}, ["escalated"]),
        (stored({"progress": "applied", "rollout": "earlier"}), {"account": OUTAGE}, ["would_repair"]),
        (stored(), {"aftermaths": {Action.ROLL_FORWARD: Aftermath(needs_time=True)}}, []),
    ],
)
def test_a_repair_that_is_held_back_is_not_intended_and_its_alert_is_sent_once(status, given, kinds):
    first = run(status, **given)
    assert (outcome(first), first.status.incident.pending_repair) == ((None, kinds), None)
    assert outcome(run(first.status, **given)) == (None, kinds)


@pytest.mark.parametrize(
    ("status", "given"),
    [
        (None, {"account": OUTAGE, "own_fault": True}),
        (None, {"repair_claim": Claim(key="cancel", holder=WEB)}),
        (None, {"repair_claim": Claim(key="cancel")}),
        (stored(unmade=3, retry_at=NOW), {}),
        (stored({"progress": "applied", "rollout": "earlier"}), {}),
        (stored(), {"aftermaths": {Action.ADD_CAPACITY: Aftermath(needs_time=True)}}),
    ],
)
def test_what_does_not_bear_on_a_rollback_does_not_hold_it(status, given):
    assert outcome(run(status, **given)) == ("roll_back", [])


@pytest.mark.parametrize(("stack", "lasts"), [("app", False), ("another", True)])
def test_an_outage_is_counted_again_once_a_stuck_service_s_stack_can_be_read(stack, lasts):
    units = {WEB: WEB, API: "app", "us-east-1/prod/jobs": "jobs"}
    failing = {key: Failing(unit=unit, since=NOW, seen_at=NOW, in_outage=True) for key, unit in units.items()}
    owner = Owner(Stack(stack, stack, "UPDATE_COMPLETE", NOW), "UPDATE_COMPLETE")
    three = Effective(Settings(mode=Mode.REPAIR, outage_threshold=3))
    result = run(account=OUTAGE.model_copy(update={"failing": failing}), owner=owner, effective=three)
    assert (result.account.failing[WEB].unit, result.account.in_outage(NOW)) == (stack, lasts)


def test_a_service_that_an_outage_holds_joins_the_digest():
    assert run(account=OUTAGE).status.incident.is_in_digest("outage")


@pytest.mark.parametrize(
    ("by", "aftermaths", "kind"),
    [
        (MEDIC, {}, "escalated"),
        (PERSON, {}, "stuck"),
        (PERSON, {Action.CANCEL_STACK_UPDATE: Aftermath()}, "escalated"),
        ("", {Action.CANCEL_STACK_UPDATE: Aftermath()}, "stuck"),
        ("", {Action.ROLL_FORWARD: Aftermath(began_rollout=True)}, "escalated"),
    ],
)
def test_a_stuck_rollout_is_escalated_only_if_a_repair_began_it(by, aftermaths, kind):
    result = run(plan=Refuse("No."), diagnosis=replace(STUCK, rollback_by=by), aftermaths=aftermaths)
    assert outcome(result) == (None, [kind])


def writing(minutes_ago=2, **given):
    at = ago(minutes_ago)
    usual = {"progress": "writing", "written_at": at, "attempts": 1, "announcement": notice("repairing")}
    return stored(usual | given, status={"repaired_at": [at]})


@pytest.mark.parametrize(
    ("status", "given", "progress", "expected", "counted"),
    [
        (writing(), {"landed": True}, Progress.APPLIED, (None, ["repairing"]), 1),
        (writing(1), {}, Progress.WRITING, (None, []), 1),
        (writing(), {}, Progress.INTENDED, ("roll_back", []), 1),
        (writing(refused=True), {}, Progress.FAILED, (None, ["escalated"]), 0),
        (writing(attempts=5), {}, Progress.FAILED, (None, ["repairing", "escalated"]), 1),
        (writing(attempts=5, unsent=True), {}, Progress.FAILED, (None, ["escalated"]), 0),
        (writing(unsent=True), {"plan": NOTHING}, Progress.ABANDONED, (None, []), 0),
        (
            writing(unsent=True, rollout="earlier"),
            {"effective": mode(Mode.IGNORE)},
            Progress.ABANDONED,
            (None, []),
            0,
        ),
        (stored({}), {"plan": NOTHING}, Progress.ABANDONED, (None, []), 0),
    ],
)
def test_a_pending_repair_is_settled_by_what_the_pass_sees(status, given, progress, expected, counted):
    result = run(status, **given)
    assert (result.status.incident.repairs[0].progress, outcome(result)) == (progress, expected)
    assert len(result.status.repaired_at) == counted


def test_a_rollback_that_is_given_up_is_not_taken_for_the_next_deployment_s_author():
    memory = MEMORY.model_copy(update={"undoing": Undoing(revision=revision_arn(7), at=NOW)})
    assert run(writing(refused=True), memory=memory).status.memory.undoing is None


def test_an_intent_whose_function_never_runs_reaches_a_person_after_three_tries():
    status, outcomes = None, []
    for _ in range(4):
        result = run(status)
        status = result.status
        outcomes.append(outcome(result))
    assert outcomes == [("roll_back", [])] * 3 + [(None, ["escalated"])]


@pytest.mark.parametrize(("action", "gained_at"), [("add_capacity", ago(2)), ("roll_back", None)])
def test_only_a_loan_starts_the_rollout_s_patience_again(action, gained_at):
    result = run(writing(action=action), landed=True, plan=NOTHING)
    assert (result.status.memory.rollout.gained_at, result.metrics) == (gained_at, ["Repairs"])


def test_a_remedy_s_escalation_is_sent_once_and_its_unsettled_aftermath_keeps_the_incident_open():
    aftermath = Aftermath(unsettled=True, escalation=Escalation("key", "is worse", Refuse("Why.")))
    given = WELL | {"aftermaths": {Action.CANCEL_STACK_UPDATE: aftermath}}
    result = run(run(stored(), **given).status, **given)
    assert (outcome(result), result.status.incident.phase) == ((None, ["escalated"]), Phase.ESCALATED)


@pytest.mark.parametrize(("alerted", "kinds"), [(True, ["resolved"]), (False, [])])
def test_a_recovery_archives_the_incident_and_resolves_its_alert(alerted, kinds):
    result = run(stored(alerted=alerted), **WELL)
    assert (outcome(result), result.status.incident) == ((None, kinds), None)
    assert saved(result).load(Incident, "i").phase is Phase.CLOSED


@pytest.mark.parametrize(
    ("status", "given"),
    [
        (stored(), {"transient_failure": "throttled"}),
        (stored(status={"groups": ["hosts"]}), {}),
        (writing(1), {}),
    ],
)
def test_an_incident_stays_open_through_a_failed_read_a_loan_or_a_write_in_flight(status, given):
    assert run(status, **WELL | given).status.incident


def owing(*repairs, status=None, **given):
    return stored(*repairs, status={"loans": [LOAN]} | (status or {}), **given)


def reviewed(status, given=None, **review):
    reviews = [(Action.RELAX_LIMITS, Review(LOAN, **review))]
    return run(status, **{"plan": NOTHING, "reviews": reviews} | (given or {}))


@pytest.mark.parametrize(
    ("status", "given", "review", "due"),
    [
        (owing(), {"effective": mode(Mode.IGNORE, paused_by="paused")}, {"due": True}, True),
        (owing(), WELL, {}, False),
        (owing(), WELL, {"while_needed": True}, True),
        (owing(stuck_at=ago(60)), {}, {"while_needed": True}, False),
        (owing(stuck_at=ago(61)), {}, {"while_needed": True}, True),
        (owing(status={"recalled": True}), {}, {"while_needed": True}, True),
        (owing(), {}, {"in_vain": True}, False),
        (owing(phase="escalated"), {}, {}, False),
        (owing(phase="escalated"), {}, {"in_vain": True}, True),
        (owing({"progress": "writing", "written_at": NOW}), {}, {"due": True}, False),
        (ServiceStatus(key=WEB, loans=[LOAN]), WELL, {"while_needed": True}, True),
    ],
)
def test_a_loan_is_called_in_when_it_is_due_whatever_the_mode(status, given, review, due):
    result = reviewed(status, given, **review)
    assert result.step == (("restore_service", "repair_service") if due else None)
    assert [each.due for each in result.status.loans] == [due]


def test_a_loan_that_is_left_behind_is_dropped_and_reported():
    edits = []
    result = reviewed(
        owing(), due=True, settled=True, left_behind=True, text="Left.", alert="a", then=edits.append
    )
    assert (outcome(result), result.status.loans) == ((None, ["loan_outstanding"]), [])
    assert (result.status.incident.left_behind, result.after_save) == (["Left."], [edits.append])


@pytest.mark.parametrize(
    ("repaying_for", "failed_steps", "kinds"),
    [(195, 2, []), (196, 0, ["loan_outstanding"]), (0, 3, ["escalated"])],
)
def test_a_repayment_that_drags_on_or_keeps_dying_is_reported_and_goes_on(repaying_for, failed_steps, kinds):
    status = owing(status={"repaying_since": ago(repaying_for)})
    assert outcome(reviewed(status, {"failed_steps": failed_steps}, due=True)) == ("restore_service", kinds)


def test_a_later_release_s_loan_is_reported():
    later = ServiceLoan(action="later", rollout=ROLLOUT, order={}, at=NOW)
    assert outcome(run(owing(status={"loans": [later]}), **WELL)) == (None, ["loan_outstanding"])
