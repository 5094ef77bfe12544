package io.tarry.protocol;

import io.tarry.protocol.net.ConnectionMemory;
import io.tarry.protocol.net.RequestBudget;
import java.util.concurrent.Executor;

/** What all connections of one server share. */
record ServerContext(
        TransportConfig config,
        ApiRegistry apis,

        RequestBudget budget,
        ConnectionMemory memory,
        Executor worker,
        ClientFaultLog faults,
        Traffic traffic) {}
