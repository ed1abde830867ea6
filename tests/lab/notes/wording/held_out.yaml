# The same shape as tuning.yaml. Only for measuring: do not tune the tracer on it.
quests:
- - Collect the Mystery Egg from Mr. Pokemon|Carry the egg back to Elm's lab|Elm wants me to see about an egg
  - Mystery Egg is with Elm now|Brought the egg to Professor Elm|Egg errand for Elm complete
  - 去宝可梦爷爷家取神秘的蛋|把蛋带回空木研究所|替空木博士跑腿拿蛋
  - 神秘的蛋已送到空木博士手上|蛋交给空木博士了|空木的取蛋委托完成
- - Take on Falkner in Violet Gym|Win the Zephyr Badge|Falkner next, bring a rock type
  - Falkner beaten, Zephyr Badge earned|Zephyr Badge - yes (Falkner)|Took down Falkner for the first badge
  - 挑战桔梗道馆的阿速|赢得飞翼徽章|下一个对手是阿速
  - 阿速已败，飞翼徽章入手|飞翼徽章：有（阿速）|打倒了桔梗道馆的阿速
- - Drive Team Rocket out of Slowpoke Well|Follow Kurt down the well|Someone is cutting Slowpoke tails, investigate
  - Slowpoke Well cleared with Kurt|Rockets fled the well, Slowpoke are safe|Finished the Slowpoke Well with Kurt
  - 把火箭队赶出呆呆兽之井|跟着钢铁先生下井|调查呆呆兽尾巴的事
  - 呆呆兽之井已清理|火箭队从井里撤了，呆呆兽得救|和钢铁先生解决了呆呆兽事件
- - Catch the runaway Farfetch'd in Ilex Forest|Herd Farfetch'd toward the apprentice|The charcoal boy lost his bird, chase it
  - Farfetch'd returned to the charcoal apprentice|Herded Farfetch'd back to the charcoal maker|Charcoal boy has his Farfetch'd again
  - 在桐树林抓回大葱鸭|把大葱鸭赶到学徒那边|帮烧炭学徒找鸭子
  - 大葱鸭已还给烧炭学徒|大葱鸭赶回去了|学徒的大葱鸭找回✔
- - Water the odd tree with the SquirtBottle|Get past the wiggling tree on Route 36|Ask the flower shop for a SquirtBottle
  - Used SquirtBottle on the tree, it was Sudowoodo|The odd tree no longer blocks Route 36|Tree watered with SquirtBottle and removed
  - 用杰尼龟喷壶浇怪树|想办法通过36号道路的怪树|去花店借喷壶
  - 用喷壶浇过怪树，是树才怪|怪树不再挡路|喷壶用完，怪树消失
- - Fetch medicine from Cianwood for Amphy|Jasmine needs the SecretPotion at the lighthouse|Cross the sea to the pharmacy for medicine
  - Amphy cured with the Cianwood medicine|Handed Jasmine the SecretPotion medicine|Medicine run is over, lighthouse is lit
  - 去湛蓝市取秘传之药|阿蜜在灯塔等药|过海到药店买药救电龙
  - 秘传之药已给阿蜜，电龙康复|灯塔的电龙吃过药了|取药的事办完，灯塔亮起
- - Deliver the letter to Steven in Granite Cave|Locate Steven, he is somewhere in the cave|Mr. Stone's letter must reach Steven
  - Steven has read the letter|Letter passed on to Steven|Met Steven and gave him the letter
  - 去石之洞窟把信交给大吾|在洞里找到大吾|社长的信要送给大吾
  - 大吾已收到信|信送到大吾那里了|见到大吾并交了信
- - Recover the Devon Goods from the Aqua thief|Chase the thief into Rusturf Tunnel|Track down the stolen goods
  - Devon Goods recovered from the thief|Got the stolen goods back for Devon|Thief caught, goods are back at Devon
  - 从小偷手里夺回得文的货物|追小偷进卡绿隧道|查找被偷的货物
  - 得文的货物已夺回|抓到小偷，货物归还|被偷的货物追回来了
- - Find the Machine Part for the Power Plant|Look for the missing generator part|Power Plant manager wants his part back
  - Machine Part installed, Power Plant running|Generator part given back to the manager|Power Plant fixed with the Machine Part
  - 替发电厂找机械零件|寻找发电机丢失的零件|厂长想要回零件
  - 机械零件装好，发电厂恢复|零件已归还厂长|发电厂修好了（零件）
- - Free the Director in the Radio Tower|Where is the real Director? Try the warehouse|Stop the Radio Tower takeover
  - Director freed, Radio Tower back to normal|Radio Tower liberated and the Director thanked me|Found the real Director, Radio Tower is over
  - 救出电台的局长|真局长在哪？去仓库看看|阻止电台被占领
  - 局长获救，电台恢复正常|电台已解放，局长道谢|真局长找到了，电台事件结束
- - Calm the red Gyarados at the Lake of Rage|Surf out to the red Gyarados|See what is wrong at the lake
  - Red Gyarados caught at the lake|Lake of Rage settled, Gyarados in the box|Captured the lake's red Gyarados
  - 去愤怒之湖对付红色暴鲤龙|冲浪到湖心找暴鲤龙|查看愤怒之湖的异常
  - 愤怒之湖的红色暴鲤龙已捕获|暴鲤龙收服，湖面平静|抓住了红色暴鲤龙
- - Get the Dragon Fang from Dragon's Den|Clair demands a Dragon Fang|Explore the den behind the gym for the fang
  - Dragon Fang shown to Clair|Retrieved the fang from Dragon's Den|Dragon Fang ✔, Clair is satisfied
  - 去龙穴取龙之牙|小椿要求拿来龙之牙|探索道馆后面的龙穴
  - 龙之牙已给小椿看过|从龙穴取回龙之牙|龙之牙✔，小椿认可
- - Learn both passwords in the Mahogany base|Question the grunts for passwords|The boss's door wants a password
  - Both passwords known, boss's door opened|Passwords entered at the Mahogany base|Door accepted the two passwords
  - 在卡吉镇基地问出两个密码|向手下打听密码|首领的门需要密码
  - 两个密码都知道了，门已开|基地密码输入完毕|密码通过，首领房间可进
- - Feed berries to the sick Miltank|Moomoo Farm needs seven berries|Nurse the farm's Miltank back to health
  - Miltank recovered after seven berries|Fed the Miltank, farm sells milk again|Farm's Miltank is healthy now
  - 给生病的大奶罐喂树果|哞哞牧场需要七个树果|治好牧场的大奶罐
  - 大奶罐吃了七个树果后痊愈|喂好了大奶罐，牧场恢复卖奶|牧场的大奶罐已康复
chores:
- [Rest up with the nurse|Walk back to the nurse, Rested with the nurse|Nurse restored everyone, 找护士休息|回护士那里恢复体力, 护士那里休息过了|体力已恢复]
- [Purchase Poke Balls|Out of balls so shop for some, Purchased Poke Balls|Picked up more balls, 购买精灵球|球用完了要去买, 精灵球已购买|买到了精灵球]
- [Save the game|Remember to save, Saved the game|Game saved, 保存游戏|记得存档, 游戏已保存|存过档了]
lessons:
- - Ice slides me until I hit a rock|On ice I can't stop midway
  - 冰面会一直滑到撞石头|冰上不能中途停
- - START opens the pack|The pack is in the START menu
  - START键打开背包|背包在开始菜单里
- - Phone calls interrupt walking|Calls eat my inputs so wait them out
  - 电话会打断移动|来电时按键无效
- - Dark caves need Flash|Without Flash caves are pitch black
  - 黑暗洞穴需要闪光术|没有闪光术洞里看不见
- - Face a counter before pressing A|Talk across counters by facing them
  - 面对柜台再按A|隔着柜台也能对话
- - Ground types ignore electric moves|Never use Thundershock on ground types
  - 电系招式对地面系无效|别用电击打地面系
- - Say NO to nicknames|The nickname screen wastes turns
  - 起昵称选否|起名界面很费回合
- - Berry trees refill daily|Fruit grows back each day
  - 树果每天会再长|果树隔天可再摘
- - Stairs trigger on contact|Just step on stairs and skip A
  - 楼梯踩上去就触发|上下楼不用按A
- - Fainting sends me to the last Center|A wipe halves my money
  - 全灭会回到上一个中心|全灭会损失一半钱
- - Moves with no PP fail|Watch PP on the main attack
  - PP用完招式不能用|注意主力招式的PP
- - Same screen twice means a wall|If nothing moved I am blocked
  - 画面不变说明撞墙|没动就是被挡住了
places: [New Bark Town|若叶镇, Route 30|30号道路, Violet City|桔梗市, Union Cave|互连洞, Azalea Town|桧皮镇, Ilex Forest|桐树林, Goldenrod City|满金市, Route 36|36号道路, Ecruteak City|缘朱市, Olivine City|浅葱市, Cianwood City|湛蓝市, Mahogany Town|卡吉镇, Ice Path|冰雪小径, Blackthorn City|烟墨市]
things: [the stairs|楼梯, a berry tree|果树, the pharmacy|药店, a bridge|小桥, a boulder|大石头, a Hiker|登山男, the cave mouth|洞口, a fence|栅栏, the pier|码头, a Fisherman|垂钓者, the well|水井, a locked door|锁着的门]
facts:
- ["{side} corner of {place} has {thing}|Saw {thing} in {side} {place}", "{place}{side}角有{thing}|在{place}{side}部看到{thing}"]
- ["From the {place} entrance go {side} x{n} for {thing}|{place} entrance -> {side} {n} -> {thing}", "从{place}入口朝{side}{n}步即{thing}|{place}入口→{side}{n}→{thing}"]
- ["Tried {thing} at {place} from the {side}, no luck|{thing} at {place} did nothing", "试过{place}的{thing}，从{side}面不行|{place}的{thing}试了没反应"]
- ["Should avoid {thing} when leaving {place}|Leave {place} by the {side}, away from {thing}", "离开{place}时应避开{thing}|从{side}面出{place}，别靠近{thing}"]
party: [Cyndaquil|火球鼠, Hoothoot|咕咕, Mareep|咩利羊, Wooper|乌波, Togepi|波克比]
heads:
  place: [Where I am, 当前地点]
  goal: [Next steps, 接下来]
  party: [Team, 我的宝可梦]
  lessons: [Things learned, 教训]
  progress: [Story so far, 大事记]
  map: [Geography, 路线]
tags: [["(guess)", "(confirmed)"], [【推测】, 【确认】]]
