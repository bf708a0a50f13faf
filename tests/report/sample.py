"""The labels of the job that the report's tests share."""

LABELS = {
    "person": "</script><script>alert(1)</script>",
    "starfish": '<b>"$x_$" & {{ 7*7 }}',
    "lizard": "蜥蜴 سحلية",
}
