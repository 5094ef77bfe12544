package io.tarry.server;

import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.types.Type;

/** Loads the thousand classes behind Kafka's tables of APIs and errors on another core, while the server starts. */
final class Preloader implements Runnable {
    private Preloader() {}

    static void start() {
        // Type initialises its own subclasses, so two threads that both reach it first can deadlock.
        var unusedType = Type.BOOLEAN;
        var thread = new Thread(new Preloader(), "tarry-preloader");
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public void run() {
        var unusedKey = ApiKeys.API_VERSIONS;
        var unusedError = Errors.NONE;
    }
}
