package io.tarry.it.clients;

import io.tarry.it.harness.Broker;
import java.util.List;

/** A client library, as far as the story needs it. */
interface Client {
    /** Returns when the values are acknowledged. The delay is the value of {@code x-delay}, or empty for none. */
    void produce(Broker broker, String topic, String delay, List<String> values);

    /** Joins the group, reads so many values, commits and leaves. A new group starts at the earliest offset. */
    List<String> consume(Broker broker, String topic, String group, int count);
}
