task: bgmbench
class: !function lmms_eval_task.Bgmbench
