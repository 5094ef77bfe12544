package io.tarry.replication.raft;

import com.alipay.sofa.jraft.option.NodeOptions;
import com.alipay.sofa.jraft.option.RpcOptions;
import com.alipay.sofa.jraft.rpc.RaftRpcFactory;
import com.alipay.sofa.jraft.rpc.RpcClient;
import com.alipay.sofa.jraft.rpc.RpcServer;
import com.alipay.sofa.jraft.util.Endpoint;
import com.alipay.sofa.jraft.util.SPI;

/**
 * The engine finds its transport as a service, once for the JVM. This one hands each node the client in its options.
 */
@SPI(priority = 1)
public final class RpcFactory implements RaftRpcFactory {
    /** The options of one node. */
    static final class Options extends NodeOptions implements ConfigHelper<RpcClient> {
        private final RpcClient client;

        Options(RpcClient client) {
            this.client = client;
        }

        @Override
        public void config(RpcClient instance) {}
    }

    @Override
    public ConfigHelper<RpcClient> defaultJRaftClientConfigHelper(RpcOptions options) {
        return (Options) options;
    }

    @Override
    public RpcClient createRpcClient(ConfigHelper<RpcClient> options) {
        return ((Options) options).client;
    }

    @Override
    public RpcServer createRpcServer(Endpoint endpoint, ConfigHelper<RpcServer> helper) {
        throw new UnsupportedOperationException("Requests reach the engine through Inbound");
    }

    @Override
    public void registerProtobufSerializer(String className, Object... arguments) {}
}
