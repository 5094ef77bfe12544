package io.tarry.it.clients;

import io.tarry.it.harness.RunningBroker;
import java.util.List;

/** The operations of a client library that these tests need. */
interface ClientLibrary {
    /** Returns when the values are acknowledged. The delay is the value of {@code x-delay}, or empty for none. */
    void produce(RunningBroker broker, String topic, String delay, List<String> values);

    /** Joins the group, reads so many values, commits and leaves. A new group starts at the earliest offset. */
    List<String> consume(RunningBroker broker, String topic, String group, int count);
}
