package io.tarry.protocol.connection;

import io.tarry.protocol.handler.ApiRegistry;
import io.tarry.protocol.listener.TransportConfig;
import io.tarry.protocol.net.ConnectionMemory;
import io.tarry.protocol.net.RequestBudget;
import java.util.concurrent.Executor;

/** What all connections of one server share. */
public record ConnectionContext(
        TransportConfig config,
        ApiRegistry apis,

        RequestBudget budget,
        ConnectionMemory memory,
        Executor worker,
        ClientFaultLog faults,
        TrafficCounters traffic) {}
