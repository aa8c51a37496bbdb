"""From zones and their roles to glances, measures, alerts and agreement with coded labels."""
