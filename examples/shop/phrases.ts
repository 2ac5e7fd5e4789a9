// Model-written. A real bot does best on what its customers have typed.
const list = (phrases: string) => phrases.trim().split(/\s*[|\n]\s*/);

export const phrases = {
  orderStatus: list(`
    where is my order | where's my package | where is order 1234 | what is the status of my order
    has my order shipped yet | track my parcel | check order 5678 for me | any update on my order
    I haven't received my order | can you look up my order | I have a question about my order
    my package hasn't arrived | I ordered something last week and it still isn't here | my order never came
    the delivery didn't show up | I'm still waiting for my items | has it been dispatched | have you sent it out
    did it ship | is it on the way | what's the tracking number | give me the tracking details
    the tracking page shows no update | my order is late | my delivery is delayed | why hasn't it shipped
    shipping is so slow | it's taking forever | my parcel is missing | is my package lost
    it's marked as delivered but I don't have it | nothing has turned up | where are the things I bought
    what happened to my purchase | what's going on with my delivery | any news about my shipment
    it has been two weeks and no package | I didn't get my stuff | is it still being processed
    has it left the warehouse yet | which courier has it | I'm following up on an order I placed
    where has my item got to | it's stuck in transit | I bought a mug days ago and have heard nothing | order status
    the driver hasn't come | has it been posted | not received yet | locate my shipment
    Ordered a lamp ten days ago and still nothing | any idea what's happened to my stuff?
    hey, is my thing on its way yet | The courier never turned up | could you tell me if it's left your warehouse
    my parcel seems to have vanished | been waiting ages, what's going on with 5678 | need the tracking link
    Has anything been dispatched for me? | it says delivered but there's nothing on my porch | wheres my stuff
    I paid on Monday and haven't heard a thing | is the teapot still with you or in the post?
    tracking hasn't moved in four days | Hello, just chasing up a purchase I made | did you guys send it
    what stage is my purchase at | still no sign of the box | my shipment is stuck somewhere
    I think the post lost it | pakage not recieved | Good morning, I'd like to follow my shipment
    why is this taking so long | nothing came today either | who has my parcel right now
    我的订单在哪里 | 我的订单到哪了 | 查一下订单1234 | 订单状态是什么 | 我的快递到哪儿了 | 发货了吗 | 帮我查查物流
    我还没收到货 | 我想查订单 | 包裹现在在哪 | 买的东西怎么还没到 | 怎么还没发货 | 为什么一直不发货 | 发货太慢了
    快递太慢了 | 快递一直没送来 | 我的货怎么还不到 | 寄出了吗 | 东西发出来没有 | 货发了没有 | 快递单号是多少
    给我运单号 | 物流怎么不更新 | 物流一直停着不动 | 包裹是不是寄丢了 | 快递不见了 | 说已签收但是我没收到 | 我要催单
    帮我催催发货 | 等了好几天还没来 | 上周买的杯子到现在没消息 | 订单处理得怎么样了 | 现在什么进度 | 出库了吗
    在路上了吗 | 用的哪家快递 | 我的东西呢 | 货到哪里了 | 派送了没 | 快递员还没联系我 | 跟踪一下我的包裹
    都一个星期了东西还没影 | 老板，我那个茶壶发了没 | 物流信息好几天没动了 | 帮忙看下包裹走到哪一步了
    为啥还显示待发货 | 我的货是不是丢了 | 给个快递单号呗 | 显示签收了可我没拿到 | 亲，寄了吗 | 等了好久都没收到东西
    麻烦催一下快递 | 下单三天了一点动静都没有 | 东西现在在什么地方 | 查下我那单的进度 | 您好，我想知道货出库了没有
    快递小哥一直没来 | 包裹卡在半路了 | 买的台灯咋还没送来 | 能看看运到哪个城市了吗 | 到底发没发啊`),
  deliveryTime: list(`
    when will it arrive | when will my order arrive | when will order 2345 be delivered | when do I get my package
    what is the delivery date | how long until it gets here | when is it coming | will it come tomorrow
    what day should I expect the parcel | estimated arrival time | do you have an ETA | how many days will it take
    will it be here by Thursday | can it get here before my trip | how soon will I receive it | is it arriving today
    when is my parcel due | how long will delivery take | what time does the driver come | how much longer will it be
    when can I expect my things | when will it reach me | will I have it by the weekend? | roughly how many more days
    what's the ETA on 5678 | Is it going to make it before Friday | which day does the courier come
    how soon can I expect the lamp | when's it due | I need to be home, what day is it being delivered
    how much longer do I have to wait | when should it show up
    什么时候能到 | 什么时候送到 | 订单2345什么时候到货 | 还要几天才能到 | 预计哪天送达 | 多久能收到 | 明天能到吗
    快递几号到 | 大概何时到货 | 我的订单什么时候到 | 周五以前能收到吗 | 还要等多久 | 啥时候能送来 | 今天会派送吗
    几天能到 | 过节前赶得上吗 | 最快哪天到 | 送货要多长时间 | 几点送过来 | 周末之前能送到吗 | 大概还得等几天
    哪天能拿到手 | 今天能不能送来 | 估计啥时候到啊 | 最晚几号能收到 | 下周一前到得了吗 | 还需要多长时间送达`),
  listOrders: list(`
    what did I order last week | show my orders | list my orders from last month | my order history
    what did I buy yesterday | which orders did I place this week | show me my recent purchases
    what have I bought this year | list all my purchases | orders from the past 30 days
    let me see my previous orders | what did I purchase in January | everything I have ordered from you
    how many orders did I place | view my purchase history | remind me what I got from you in March
    can I see everything I've ordered | pull up my past purchases | what did I get last month
    I'd like a list of this year's orders | how many orders have I made lately
    show what I bought in the last 2 weeks
    我上周买了什么 | 列出我的订单 | 上个月的订单有哪些 | 我的购买记录 | 昨天我下了哪些单 | 看看历史订单
    最近7天买过什么 | 今年我都买了啥 | 这周有哪些订单 | 显示我的所有订单 | 我以前买过哪些东西 | 查看消费记录
    我总共下过几单 | 我之前都在你们家买过啥 | 把这个月的订单给我看看 | 查查我以前下过的单 | 最近一个月的消费记录
    我一共买过哪些东西`),
  cancelOrder: list(`
    cancel my order | I want to cancel order 3456 | please cancel it | can I still cancel | cancel 4567
    I don't want this order any more | I don't want it any more | I don't need the item any more
    I ordered by mistake | don't ship my order | don't send it | call off my purchase | how do I cancel an order
    I changed my mind about what I bought | stop my order | I'd like to request a cancellation | undo my purchase
    withdraw the order | I placed a duplicate order and want one removed | I picked the wrong item and need to cancel
    scrap that order please | I'd like to withdraw my purchase | bought the wrong one, can you stop it
    please void 5678 | I no longer need the lamp, cancel | is it too late to cancel
    I accidentally ordered twice, remove one | cancle my order | stop the shipment, I've changed my mind
    取消订单 | 我要取消订单3456 | 帮我把订单取消 | 还能取消吗 | 这个订单我不要了 | 我下错单了 | 不要发货了 | 别寄了
    撤销我的订单 | 怎么取消订单 | 我不想买了 | 东西不想要了 | 拍错了，帮我撤单 | 我要退单 | 关闭这个订单
    重复下单了，去掉一个 | 这单帮我撤了吧 | 买错了想取消 | 台灯不想要了，别发了 | 能不能把订单关掉
    拍重复了，取消一个 | 我反悔了不买了`),
  invoice: list(`
    send me the invoice | I need an invoice for order 4567 | can I have a receipt | where is my invoice
    download my receipt | proof of purchase please | a copy of the bill for my order | invoice please
    I need a VAT invoice for my company | I didn't get a receipt | paperwork for my expense report
    my accountant wants a VAT receipt | could you email the bill | need something to claim this on expenses
    where can I get a PDF of the invoice | I lost the receipt for 5678 | can you issue a tax invoice
    我要发票 | 订单4567的发票 | 能开发票吗 | 发票在哪里下载 | 给我一张收据 | 帮我开个发票 | 我需要购物凭证 | 电子发票
    报销需要发票 | 没收到发票 | 可以开票吗 | 公司报销要用票 | 麻烦补开一张发票 | 有没有购物小票 | 发票能发我邮箱吗
    我想要付款凭证`),
};

/** Without these, a bot this small would take any "where is" or "when will" for a question about an order. */
export const outOfScope = list(`
    when will it snow | what is the weather like | where is the nearest station | where are you based
    what time is it | when do you open | tell me a joke | who are you | how old is the company | do you have any jobs
    I can't log in | how do I change my account details | do you have this in stock | what do you recommend
    is there a discount code | what's the capital of Peru | are you hiring | recommend a good film
    how tall is Everest | when will the rain stop | where is your head office | I forgot my password
    do you sell bicycles | sing me a song | can I change my email address
    今天天气如何 | 什么时候下雪 | 你们公司在哪里 | 现在几点 | 你是谁 | 给我讲个故事 | 账号登录不了 | 这个有货吗
    有什么推荐 | 有优惠券吗 | 明天会下雨吗 | 你们招人吗 | 讲个笑话 | 附近有什么好吃的 | 我忘了登录密码 | 你几岁了
    有自行车卖吗`);
