"""What the commands share: it joins the collectors to the auditor."""
