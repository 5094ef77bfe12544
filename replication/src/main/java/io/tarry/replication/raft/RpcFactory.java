package io.tarry.replication.raft;

import com.alipay.sofa.jraft.option.NodeOptions;
import com.alipay.sofa.jraft.option.RpcOptions;
import com.alipay.sofa.jraft.rpc.RaftRpcFactory;
import com.alipay.sofa.jraft.rpc.RpcClient;
import com.alipay.sofa.jraft.rpc.RpcServer;
import com.alipay.sofa.jraft.util.Endpoint;
import com.alipay.sofa.jraft.util.SPI;

/**
 * Gives the Raft engine Tarry's transport. The engine loads this factory as a service, once for the whole JVM, so each
 * node's own client is passed through its options.
 */
@SPI(priority = 1)
public final class RpcFactory implements RaftRpcFactory {
    /** The options of one node, together with its client. */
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
        throw new UnsupportedOperationException("Requests reach the engine through RaftRequestHandler");
    }

    @Override
    public void registerProtobufSerializer(String className, Object... arguments) {}
}
