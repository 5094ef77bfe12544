package io.tarry.it.differential;

/** One field on which the brokers disagree. The path reads like {@code topics[orders].partitions[0].errorCode}. */
record Difference(Step step, String path, String kafka, String tarry) {
    static final String ABSENT = "(absent)";
}
