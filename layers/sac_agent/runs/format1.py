"""Reads a run of format 1, which kept the loop's state as flags among the result's fields."""

from typing import Any

Json = dict[str, Any]


def upgraded(old: Json) -> Json:
    phase, verdict = _phase(old), old["verdict"]
    final = bool(verdict and verdict["final"])
    if verdict:
        phase = verdict | {"type": "ending", "interrupted": None if final else phase}
    has_items = old["items"] or old["returns"]
    state = {
        "phase": phase,
        "until": old["until"],
        "index_calls": old["index_calls"],
        "transcript": {
            "turns": old["turns"],
            "unanswered": old["calls"],
            "bad_replies": old["stumbles"],
            "context_was_full": old["cramped"],
        },
        "variables": old["dump"],
        "fan_outs": old["fans"],
        "items": {"left": old["items"], "outcomes": old["returns"]} if has_items else None,
    }
    shortfalls = [{"kind": "other", "message": message} for message in old["shortfalls"]]
    run = old | {"reached_end": final, "shortfalls": shortfalls}
    return {"run": run, "lease": old["lease"], "state": state}


def _phase(old: Json) -> Json:
    if pause := old["pause"]:
        outcome = {"outcome": pause["outcome"]}
        if "fan" in pause:
            return outcome | {"type": "fanned_out", **pause["fan"]}
        if "value" in pause:
            return outcome | {"type": "merged", "results": pause["value"]}
        return outcome | {"type": "waiting", "progress": pause.get("extracted", [])}
    if old["items"] or old["returns"]:
        return {"type": "running_items"}
    if "code" in old["request"] or (old["steps"] and old["steps"][-1]["state"] == "running"):
        return {"type": "running_step"}
    if not old["opened"]:
        return {"type": "opening"}
    if old["calls"]:
        return {"type": "using_tool"}
    last = old["turns"][-1]
    if last["type"] == "Replied" and (text := last.get("text", "").strip()):
        return {"type": "answering", "text": text}
    return {"type": "asking_model"}
