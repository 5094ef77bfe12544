package io.tarry.it.differential;

import org.apache.kafka.common.protocol.ApiKeys;

/** One compared request: which round of which scenario asked what, and in which version. */
record Step(String scenario, int round, String label, ApiKeys api, int version) {
    /** Returns a title for the step that is the same in every round. */
    String title() {
        return "%s / %s: %s".formatted(scenario, api.name, label);
    }
}
